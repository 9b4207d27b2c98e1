# Jars as build tools really make them: stored or streamed entries, zip64, a shell script in front, a
# comment behind, non-ASCII names, and manifests with CRLF, wrapped lines or no final newline.
build() {
  src 包/Größe.java <<< 'package 包; public class Größe {}'
  src Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) throws Exception {
        java.net.URL note = Main.class.getResource("/a folder/é #1.txt");
        System.out.println(new java.util.Scanner(note.openStream()).next() + " " + note
            + " " + (new 包.Größe().getClass().getName().length()));
    }
}
JAVA
  mkdir in; src 'in/a folder/é #1.txt' <<< found
  javac -encoding UTF-8 -d in Main.java 包/*.java
  javac -encoding UTF-8 Pack.java; java Pack
  { printf '#!/bin/sh\nexec java -jar "$0" "$@"\n'; cat deflated.jar; } > script.jar
  mkdir 'my 应用'; cp deflated.jar 'my 应用/an app.jar'; cp deflated.jar no-suffix
  head -c -30 deflated.jar > truncated.jar
}
run() {
  for file in deflated.jar stored.jar zip64.jar comment.jar script.jar 'my 应用/an app.jar' no-suffix \
      crlf-wrapped.jar lower-case.jar manifest-last.jar no-newline.jar truncated.jar; do
    try "$file" java -jar "$file"
  done
  try "run as a script" sh script.jar
  try "prefixed jar on the class path" java -cp script.jar Main
}
