// StackWalker over deep, nested and reflective stacks, and with each of its options.
// jdk: 17
import static java.lang.StackWalker.Option.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.stream.*;

public class WalkingFar {
    static final StackWalker CLASSES = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    static Object deep(int depth, Step step) throws Throwable { return depth == 0 ? step.run() : deep(depth - 1, step); }

    static class Callee {
        static Object caller() { return CLASSES.getCallerClass(); }

        static Object frames(StackWalker walker) { return walker.walk(s -> s.map(f -> f + "@" + f.getByteCodeIndex()).collect(Collectors.toList())); }
    }

    static class Initialised {
        static final Object FRAMES = Callee.frames(CLASSES);
    }

    public static void main(String[] args) throws Exception {
        for (int depth : new int[] {0, 3, 6, 7, 8, 30, 33, 300, 3000}) {
            attempt("depth " + depth, () -> deep(depth, () -> CLASSES.walk(Stream::count) + " " + new Throwable().getStackTrace().length));
        }
        attempt("nested", () -> deep(40, () -> CLASSES.walk(s -> s.mapToLong(f -> CLASSES.walk(Stream::count) > 40 ? 1 : 0).sum())));
        attempt("escaped", () -> CLASSES.walk(s -> s).count());
        attempt("throwing", () -> CLASSES.walk(s -> s.skip(1000).findFirst().get()));
        attempt("types", () -> CLASSES.walk(s -> s.map(f -> f.getDescriptor() + f.getMethodType() + f.isNativeMethod()).collect(Collectors.toList())));
        for (StackWalker.Option option : StackWalker.Option.values()) {
            attempt(option.name(), () -> Callee.class.getDeclaredMethod("frames", StackWalker.class).invoke(null, StackWalker.getInstance(option)));
        }
        attempt("initialiser", () -> Initialised.FRAMES);
        attempt("caller", Callee::caller);
        attempt("reflective caller", () -> Callee.class.getDeclaredMethod("caller").invoke(null));
        attempt("handle's caller", () -> MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.genericMethodType(0)).invoke());
        attempt("caller sensitive, reflectively", () -> {
            Set<Object> seen = new HashSet<>();
            java.lang.reflect.Method lookup = MethodHandles.class.getMethod("lookup");
            for (int i = 0; i < 40; i++) seen.add(lookup.invoke(null).toString());
            return seen;
        });
        attempt("thread", () -> Thread.currentThread().getStackTrace());
    }

    interface Step { Object run() throws Throwable; }

    static void attempt(String label, Step step) {
        String result;
        try {
            Object value = step.run();
            result = Arrays.deepToString(new Object[] {value});
        } catch (Throwable thrown) {
            result = "throws";
            for (Throwable t = thrown; t != null; t = t.getCause()) result += " " + t;
        }
        System.out.println(label + ": " + result.replaceAll("0x[0-9a-f]+|@[0-9a-f]{5,}|Lambda\\$\\d+", "#"));
    }
}
