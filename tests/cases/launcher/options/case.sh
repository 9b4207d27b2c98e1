# -D properties, program arguments, JAVA_TOOL_OPTIONS (before the command line) and _JAVA_OPTIONS (after
# it), and what happens to options the VM does not know.
build() {
  cat > Show.java <<'JAVA'
public class Show {
    public static void main(String[] args) {
        System.out.println("a=[" + System.getProperty("a") + "] " + java.util.Arrays.toString(args)
            + " command=" + System.getProperty("sun.java.command"));
    }
}
JAVA
  javac Show.java
}
run() {
  try "no value" java -Da Show
  try "equals signs and spaces" java '-Da=x=y z' Show
  try "last wins" java -Da=1 -Da=2 Show
  try "not ASCII" java -Da=类加载 Show é
  try "options after the class are arguments" java Show -Da=1 '' '*' -version
  try "tool options" env JAVA_TOOL_OPTIONS="-Da='x y'  -Xss1m" java Show
  try "command line beats tool options" env JAVA_TOOL_OPTIONS=-Da=tool java -Da=line Show
  try "_JAVA_OPTIONS beats both" env JAVA_TOOL_OPTIONS=-Da=tool _JAVA_OPTIONS=-Da=last java -Da=line Show
  try "usual tuning flags" java -server -Xms16m -Xmx64m -Xss512k -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xshare:auto Show
  try "unknown option" java -nonsense Show
  try "unknown -XX option" java -XX:+Nonsense Show
  try "unknown -XX option, ignored" java -XX:+IgnoreUnrecognizedVMOptions -XX:+Nonsense Show
  try "bad heap size" java -Xmxlots Show
  java -version 2>/dev/null; echo "-version writes nothing to standard output: exit $?"
  java >/dev/null 2>&1; echo "no arguments: exit $?"
  java -cp 2>&1 | head -1
}
