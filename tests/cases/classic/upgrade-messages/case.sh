# A program meets a changed library. Each JDK has its own words for what has broken.
library() {
    local name
    for name in Base Sealed Contract Marker Hidden Tool Kind; do
        src "$1/lib/$name.java" <<< "package lib; $2"
        set -- "$1" "${@:3}"
    done
    javac -d "out/$1" "$1"/lib/*.java
}

build() {
    library old 'public class Base { public void open() {} }' 'public class Sealed {}' \
        'public interface Contract {}' 'public interface Marker {}' 'public class Hidden {}' \
        'public class Tool { public int shy, gone; public static int shared; public Tool() {} public Tool(int size) {}
            public void secret(String[] words) {} public void lost(long n) {} public static void once() {}
            public void each() {} public static void ask(Contract c) {} }' \
        'public class Kind { public static void use() {} }'
    library new 'public class Base { public final void open() {} }' 'public final class Sealed {}' \
        'public interface Contract { void added(int n); }' 'public class Marker {}' 'class Hidden {}' \
        'public class Tool { private int shy; public int shared; private void secret(String[] words) {}
            public void once() {} public static void each() {} public static void ask(Contract c) { c.added(1); }
            public static native void unbound(); }' \
        'public abstract class Kind { }'
    src Main.java <<'JAVA'
import lib.*;

public class Main {
    static class Opener extends Base { public void open() {} }
    static class Heir extends Sealed {}
    static class Marked implements Marker {}
    static class Finder extends Hidden {}
    static class Party implements Contract {}
    static class Asking { static void run() { Tool.ask(new Party()); } }

    static void use(int step) throws Exception {
        switch (step) {
            case 0: Class.forName("Main$Opener"); break;
            case 1: Class.forName("Main$Heir"); break;
            case 2: Class.forName("Main$Marked"); break;
            case 3: Class.forName("Main$Finder"); break;
            case 4: Asking.run(); break;
            case 5: new Hidden(); break;
            case 6: new Tool().shy++; break;
            case 7: new Tool().gone++; break;
            case 8: Tool.shared++; break;
            case 9: new Tool(1); break;
            case 10: new Tool().secret(null); break;
            case 11: new Tool().lost(1); break;
            case 12: Tool.once(); break;
            case 13: new Tool().each(); break;
            case 14: new Kind(); break;
            case 15: ((Runnable) Kind::use).run(); break;
            default: Tool.class.getMethod("unbound").invoke(null);
        }
    }

    public static void main(String[] args) {
        for (int step = 0; step <= 16; step++) {
            try {
                use(step);
            } catch (Throwable e) {
                System.out.println(step + ": " + e + ", caused by " + e.getCause());
            }
        }
    }
}
JAVA
    javac -cp out/old -d out/app Main.java
}

run() { java -cp out/app:out/new Main; }
