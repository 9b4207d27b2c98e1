# JLS 12.1: which classes and main methods the launcher accepts, and what it says about the rest.
show() { local out; out=$(java "$@" 2>&1); echo "$*: exit $?: $(grep -vE $'^\t(at|\\.{3}) ' <<< "$out" | tr '\n' '|')"; }
build() {
  src Mains.java <<'JAVA'
class Hidden { public static void main(String... a) { System.out.println("ran"); } }
class Heir extends Hidden { static { System.out.println("Heir initialised"); } }
interface Face { static void main(String[] a) { System.out.println("ran"); } }
class None { static { System.out.println("None initialised"); } }
class Instance { public void main(String[] a) { System.out.println("ran"); } }
class Private { private static void main(String[] a) {} }
class Returns { public static int main(String[] a) { return 0; } }
class Fails { static int f = 1 / "".length(); public static void main(String[] a) {} }
class Gone {}
class Orphan extends Gone { public static void main(String[] a) {} }
class Mentions { public static void other(Gone g) {} public static void main(String[] a) { System.out.println("ran"); } }
class Future { public static void main(String[] a) {} }
JAVA
  src p/Main.java <<< 'package p; public class Main { public static void main(String[] a) { System.out.println("ran"); } }'
  javac Mains.java p/Main.java
  rm Gone.class
  printf '\x00\xc8' | dd of=Future.class bs=1 seek=6 conv=notrunc status=none
}
run() {
  for name in Hidden Heir Face p/Main None Instance Private Returns Fails Orphan Mentions Future Absent Hidden.class; do show $name; done
  show -cp p Main
}
