# @argfiles (quotes, comments, continuation lines, escapes) and JDK_JAVA_OPTIONS, which are expanded only
# up to the main class.
# jdk: 9+
build() {
  cat > Show.java <<'JAVA'
public class Show {
    public static void main(String[] args) {
        System.out.println("a=[" + System.getProperty("a") + "] b=[" + System.getProperty("b") + "] " + java.util.Arrays.toString(args));
    }
}
JAVA
  javac Show.java
  printf '%s\n' '# a comment' '-cp .   -Da=1 # another' '-Db="two words"' > options
  printf '%s\r\n' '--class-path' '.' 'Show' "'single quoted'" '"has # inside"' '""' > whole
  printf '%s\n' '"-Da=first \' '     second"' '"-Db=tab\there\\"' > escapes
  printf '%s\n' '-Da=x' 'Show' '@options' > nested
  : > empty
}
run() {
  try "options" java @options Show
  try "main class and arguments, CRLF" java @whole last
  try "continuation and escapes" java @escapes Show
  try "later wins" java -Da=0 @options @empty -Db=3 Show
  try "not expanded after the main class" java Show @options
  try "not expanded inside a file" java @nested
  try "doubled at sign" java -cp @@nowhere:. Show
  try "missing file" java @absent Show
  try "variable" env JDK_JAVA_OPTIONS='-Da=env "-Db=x y"' java -Da=line Show
  try "file in the variable" env JDK_JAVA_OPTIONS=@options java Show
  try "main class in the variable" env JDK_JAVA_OPTIONS=Show java Show
  try "-jar in the variable" env JDK_JAVA_OPTIONS='-jar x.jar' java Show
}
