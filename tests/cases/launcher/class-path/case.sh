# Where the class path comes from (-cp, CLASSPATH, -Djava.class.path, the current folder), how wildcards
# expand, and that the first entry holding a class wins.
build() {
  for v in one two; do
    src $v/Which.java <<< "public class Which { public static void main(String[] a) {
      System.out.println(\"$v from \" + System.getProperty(\"java.class.path\")); } }"
  done
  javac one/Which.java; javac two/Which.java
  mkdir -p lib/nested upper zips
  jar cf lib/two.jar -C two Which.class
  jar cf lib/nested/one.jar -C one Which.class
  cp one/Which.class lib/
  cp lib/two.jar upper/TWO.JAR; cp lib/two.jar zips/two.zip
  echo 'not a zip file' > text.jar
}
run() {
  unset CLASSPATH
  try "first entry wins" java -cp one:two Which
  try "reversed" java -classpath two:one Which
  try "last option wins" java -cp one -cp two Which
  try "CLASSPATH" env CLASSPATH=two java Which
  try "-cp beats CLASSPATH" env CLASSPATH=two java -cp one Which
  try "property" java -Djava.class.path=two Which
  try "missing and unreadable entries" java -cp absent:absent.jar:text.jar:two Which
  try "wildcard takes jars only, one level" java -cp 'lib/*' Which
  try "wildcard in CLASSPATH" env CLASSPATH='upper/*:one' java Which
  try "wildcard skips zips" java -cp 'zips/*:one' Which
  try "a zip by name" java -cp zips/two.zip Which
  try "*.jar is no wildcard" java -cp 'lib/*.jar:one' Which
  cd one
  try "default" java Which
  try "empty entry is the current folder" java -cp :../two Which
  try "current folder is not implied" java -cp ../absent Which
}
