/* The `main` of a plug-in that has none. It is linked last and from an archive, so any other `main` wins. */

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
/* A suite tells by this that there is no `main` to run. */
__attribute__((visibility("hidden"))) char rib_main_is_spare = 1;
#ifdef __cplusplus
}
#endif

int main(int count, char** words) {
  fprintf(stderr, "This is a plug-in for RIB. Run it with: rib bench %s\n", count > 0 ? words[0] : "FILE");
  return 2;
}
