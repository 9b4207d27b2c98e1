# Options that ask the launcher a question instead of running a program, and which stream each answers on.
# jdk: 11+
build() {
  src Show.java <<< 'public class Show { static { System.out.println("initialised"); }
    public static void main(String[] a) {
      System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()); } }'
  javac Show.java
}
first() { java "$@" > out 2> err; echo "$*: exit $?: out: $(head -1 out); err: $(head -1 err)"; }
run() {
  for option in -version --version -fullversion --full-version -help --help -showversion -jar --list-modules \
      --validate-modules --describe-module=java.sql --describe-module=absent -XshowSettings:properties; do
    first $option
  done
  first --dry-run Show
  first --show-version Show
  try "extra help" sh -c 'java --help-extra | grep -c -e -Xmx'
  try "input arguments" java -cp . -mx64m -Da=b --add-modules java.sql -XX:+UseSerialGC Show
}
