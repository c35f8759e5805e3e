#include "base/secrets.hpp"

#include "base/text.hpp"
#include "plan/secrets.hpp"
#include "tests/support/catch.hpp"

namespace rib {
namespace {

TEST_CASE("a value is hidden whole if its name says that it is secret") {
  for (const auto& [line, secret] : std::vector<std::pair<std::string, std::string>>{
           {"TOKEN=zz prog", "zz"},
           {"prog --password=zz; next", "zz"},
           {"prog --Api-Key  zz -v", "zz"},
           {"PGPASSWORD='z z' psql", "'z z'"},
           {R"(prog "--password=z z" more)", "z z"},
           {R"(prog --secret=z\;z)", R"(z\;z)"},
           {"curl -H 'Authorization: Bearer zz' localhost", "Bearer zz"},
           {"psql postgres://me:z@z@localhost/db", "z@z"},
           {"DB_PASS='$2b$z' prog", "'$2b$z'"}}) {
    INFO(line);
    CHECK(hide_secrets(line) == replace_all(line, secret, digest_for(secret)));
    CHECK(hide_secrets(hide_secrets(line)) == hide_secrets(line));
  }
}

TEST_CASE("ordinary lines, and references to variables, are left as they are") {
  const std::string line = GENERATE(
      "sort --key=2 data", "llm --max-tokens=100 --tokenizer bpe", "x264 --pass 1", "grep password file",
      "PWD=/tmp LD_LIBRARY_PATH=a ./p", "prog --token=$TOKEN", R"(prog --token="${TOKEN}")",
      "prog --password={word}", "curl http://localhost:80/a@b", "prog --no-auth --fast");
  CHECK(hide_secrets(line) == line);
}

TEST_CASE("a file keeps its text unless something in it is hidden") {
  const std::string plain = "# why\n[measure]\nenv = { N = [1, 2], M = { from = 1, to = 4, times = 2 } }\n";
  CHECK(shown_file(plain) == plain);
  CHECK_THAT(shown_file("[[interfere]]\nENV.Pin = 1234\n[baseline]\nenv = 'A=zz B=\"z z\"'"),
             Says(digest_for("1234")) && Says("A=" + digest_for("zz") + " B=" + digest_for("z z")));
  CHECK(shown_assignment("measure.env.N=[1,2]") == "measure.env.N=[1,2]");
  CHECK(shown_assignment("interfere1.env.N=1") == "interfere1.env.N=" + digest_for("1"));
}

}  // namespace
}  // namespace rib
