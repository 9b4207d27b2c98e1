# -Xbootclasspath/a gives classes to the boot loader, ahead of the class path and behind the JDK. They
# cannot see the class path. A look-alike of a core class is never used.
build() {
  src boot/lib/Tool.java <<< 'package lib; public class Tool { public static String who() { return "boot"; }
    public static Object find(String name) throws Exception { return Class.forName(name); } }'
  src app/lib/Tool.java < <(sed 's/"boot"/"app"/' boot/lib/Tool.java)
  src fake/String.java <<< 'package fake.lang; public class String { public static int marker; }'
  src fake/Extra.java <<< 'package fake.lang; public class Extra {}'
  echo boot > boot/who.txt; echo app > app/who.txt
  javac boot/lib/Tool.java; javac -d app app/lib/Tool.java Main.java; javac fake/*.java
  for name in String Extra; do
    LC_ALL=C sed 's,fake/lang,java/lang,g' fake/$name.class | src boot/java/lang/$name.class
  done
  cp -r boot/java app/
  jar cf boot.jar -C boot .
}
run() {
  try "class path only" java -cp app Main
  try "folder appended" java -Xbootclasspath/a:boot -cp app Main
  try "jar after a missing entry" java -Xbootclasspath/a:absent.jar -Xbootclasspath/a:boot.jar -cp app Main
}
