# Source-file mode compiles in memory and runs the file's first class in a loader of its own, whose
# classes hide those on the class path.
# jdk: 11+
build() {
  src lib/Lib.java <<< 'public class Lib { public String toString() { return "library"; } } class Twin { public String toString() { return "class path"; } }'
  javac lib/Lib.java; rm lib/Lib.java
  src Hello.java <<'JAVA'
public class Hello {
    public static void main(String[] args) {
        System.out.println(java.util.Arrays.toString(args));
        System.out.println(new Lib() + ", " + new Twin());
        System.out.println(Hello.class.getClassLoader().getParent() == ClassLoader.getSystemClassLoader());
        System.exit(7);
    }
}
class Twin { public String toString() { return "source"; } }
JAVA
  printf '%s\n' '#!/usr/bin/env -S java --source 11' 'class Script { public static void main(String[] a) { System.out.println(a[0]); } }' > script
  src Broken.java <<< 'class Broken { int f = ; }'
}
run() {
  try "file" java -cp lib Hello.java a b | sed -E 's/@[0-9a-f]+/@HASH/'
  try "script" java --source 11 script argument
  try "compile error" java Broken.java
  echo "class files written: $(ls *.class 2>/dev/null | wc -l)"
}
