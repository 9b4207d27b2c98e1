# A multi-release jar supplies the highest version that the running JDK allows; JDK 8, folders and jars
# without the attribute see only the base entries.
build() {
  for v in base 9 11 21 99; do
    folder=in/META-INF/versions/$v; [ $v != base ] || folder=in
    src $v/Impl.java <<< "class Impl { static String who() { return \"$v\"; } }"
    src $folder/note.txt <<< $v
  done
  src Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) throws Exception {
        java.net.URL note = Main.class.getResource("note.txt");
        System.out.println("class " + Impl.who() + ", resource " + new java.util.Scanner(note.openStream()).next()
            + " at " + note);
    }
}
JAVA
  javac -d in Main.java base/Impl.java
  for v in 9 11 21 99; do javac -d in/META-INF/versions/$v $v/Impl.java; done
  printf 'Main-Class: Main\n' > in/META-INF/MANIFEST.MF; jar cfM plain.jar -C in .
  printf 'Multi-Release: true\n' >> in/META-INF/MANIFEST.MF; jar cfM multi.jar -C in .
}
run() {
  try "-jar" java -jar multi.jar
  try "-cp" java -cp multi.jar Main
  try "no attribute" java -jar plain.jar
  try "folder" java -cp in Main
  try "capped at 10" java -Djdk.util.jar.version=10 -jar multi.jar
  try "switched off" java -Djdk.util.jar.enableMultiRelease=false -jar multi.jar
}
