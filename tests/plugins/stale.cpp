// Looks like a plug-in built for another release.
extern "C" int rib_sdk_revision() { return -1; }
