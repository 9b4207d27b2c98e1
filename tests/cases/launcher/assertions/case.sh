# JLS 14.10: -ea and -da for all classes, a package tree, the unnamed package or one class. The most
# specific wins, and a class's status is fixed when it is initialised.
build() {
  for name in p.A p.B p.q.C pq.D; do
    src "${name//.//}.java" <<< "package ${name%.*}; public class ${name##*.} { public static boolean on() { boolean on = false; assert on = true; return on; } }"
  done
  src Main.java <<'JAVA'
public class Main {
    static class Nested { static boolean on() { boolean on = false; assert on = true; return on; } }

    public static void main(String[] args) {
        if (args.length > 0) {
            p.A.on();
            Main.class.getClassLoader().setPackageAssertionStatus("p", true);
        }
        System.out.println((Nested.on() ? "Main " : "") + (p.A.on() ? "A " : "") + (p.B.on() ? "B " : "") + (p.q.C.on() ? "C " : "")
            + (pq.D.on() ? "D " : "") + (java.util.ArrayList.class.desiredAssertionStatus() ? "system" : ""));
    }
}
JAVA
  javac Main.java
}
run() {
  for flags in '' -ea -esa '-ea -da' -ea:p... -ea:... -enableassertions:p.B -ea:Main '-ea:Main$Nested' \
      '-ea -da:p... -ea:p.q...' '-da:p.A -ea:p...' '-ea:p.A -da:p.A'; do
    try "[$flags]" java $flags Main
  done
  try "switched on after A is initialised" java Main late
}
