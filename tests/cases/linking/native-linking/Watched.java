import java.util.function.*;

/** Links call sites under the eyes of a loader. */
public class Watched {
    interface Face<T> { Object apply(T value); }
    interface Marker {}
    static class Captured {}
    static class Argument {}
    static class Result {}
    static class Component {}
    static class Gone {}
    static class Target { static Result make(Argument argument) { return null; } }

    public record Pair(Component component, java.util.BitSet bits) implements Runnable {
        public Pair() { this(null, null); }
        public void run() {
            System.out.println(hashCode());
            System.out.println(equals(new Pair()));
            System.out.println(toString());
        }
    }

    public static class Sites implements Runnable {
        static Object concat(java.util.Random random, int number) { return "a" + random + number; }
        static Object capture(Captured captured) { return (Supplier<Object>) () -> captured; }
        static Object reference() { return ((Face<Argument> & Marker) Target::make).apply(null); }
        static Object missing() { return (Face<Gone>) gone -> gone; }

        public void run() {
            System.out.println(concat(null, 1));
            System.out.println(capture(null) != null);
            System.out.println(reference());
            for (int attempt = 0; attempt < 2; attempt++) {
                try {
                    missing();
                } catch (LinkageError e) {
                    System.out.println(e);
                }
            }
        }
    }
}
