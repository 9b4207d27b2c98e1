# java -jar takes its main class and class path from the manifest alone. Class-Path entries are URLs
# relative to the jar that names them, are followed transitively, and may be missing.
pack() { local file=$1 manifest=$2; shift 2; mkdir -p "$(dirname "$file")"; printf "$manifest" > m.txt; jar cfm "$file" m.txt "$@"; }
build() {
  mkdir classes; javac -d classes Main.java
  for place in a b c dir spaced cli; do src "r/$place/who.txt" <<< "$place"; done
  pack dist/app.jar 'Main-Class: app.Main\nClass-Path: missing.jar lib/a.jar conf/ lib/with%%20space.jar lib/b.jar\n' -C classes .
  pack dist/lib/a.jar 'Class-Path: deep/c.jar ../app.jar\n' -C r/a .
  pack dist/lib/b.jar '' -C r/b .
  pack dist/lib/deep/c.jar '' -C r/c .
  pack 'dist/lib/with space.jar' '' -C r/spaced .
  cp -r r/dir dist/conf
  pack dist/star.jar 'Main-Class: app.Main\nClass-Path: lib/* conf\n' -C classes .
  pack dist/thin.jar 'Main-Class: app/Main\nClass-Path: ../classes/\n' -C r/cli .
  pack nomain.jar '' -C classes .
  pack wrongmain.jar 'Main-Class: app.Absent\n' -C classes .
  echo 'not a zip file' > text.jar
  ln -s dist/app.jar link.jar
}
run() {
  try "jar" java -jar dist/app.jar one -two
  try "-cp and CLASSPATH are ignored" env CLASSPATH=r/cli java -cp r/cli -jar dist/app.jar
  try "Class-Path also counts under -cp" java -cp dist/app.jar:r/cli app.Main
  try "through a symbolic link" java -jar link.jar
  try "no wildcards, and folders need a slash" java -jar dist/star.jar
  try "main class outside the jar" java -jar dist/thin.jar
  try "no Main-Class" java -jar nomain.jar
  try "absent Main-Class" java -jar wrongmain.jar
  try "not a zip" java -jar text.jar
  try "no such file" java -jar absent.jar
}
