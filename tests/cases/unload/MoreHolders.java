// JLS 12.7: what a dead loader's classes went through does not keep them, and what still needs them does.
// jdk: 17
import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public class MoreHolders {
    public interface Service { int serve(Object argument); }

    public static class Guest implements Service, Serializable {
        public int serve(Object argument) { return ((Supplier<String>) () -> "got " + argument).get().length(); }
        public static void fail() { throw new IllegalStateException(); }
        public static Object walk() { return StackWalker.getInstance().walk(s -> s.findFirst().get()); }
        public static Object context() { return java.security.AccessController.getContext(); }
        public static Object lookup() { return MethodHandles.lookup(); }
        public static void touchHost() { HostFailure.touch(); }
    }

    public static class Failing { static { if (true) throw new IllegalStateException(); } }

    public static class HostFailure {
        static { if (true) throw new IllegalStateException(); }
        public static void touch() {}
    }

    static byte[] bytes(String name) throws IOException {
        try (InputStream in = MoreHolders.class.getResourceAsStream("MoreHolders$" + name + ".class")) {
            return in.readAllBytes();
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(String name) throws IOException { return defineClass(null, bytes(name), 0, bytes(name).length); }
    }

    interface Use { Object keep(Class<?> guest) throws Throwable; }

    static Object kept;

    static Reference<?> use(Use use) throws Throwable {
        Loader loader = new Loader();
        Class<?> guest = loader.define("Guest");
        try {
            kept = use.keep(guest);
        } catch (InvocationTargetException | LinkageError thrown) {
            kept = null;
        }
        return new WeakReference<>(loader);
    }

    static boolean isGone(Reference<?> reference) throws InterruptedException {
        for (int i = 0; i < 3 && !reference.refersTo(null); i++) {
            System.gc();
            Thread.sleep(10);
        }
        return reference.refersTo(null);
    }

    /** Printing a trace or a frame reads the classes in it. */
    static void release() {
        if (!(kept instanceof MethodType)) String.valueOf(kept instanceof Throwable thrown ? thrown.getStackTrace()[0] : kept);
        kept = null;
    }

    static void check(String label, Use use) {
        attempt(label, () -> {
            Reference<?> loader = use(use);
            String early = isGone(loader) + " then ";
            release();
            return early + isGone(loader);
        });
    }

    static Throwable failure(Class<?> guest) throws Exception {
        try {
            return (Throwable) guest.getMethod("fail").invoke(null);
        } catch (InvocationTargetException e) {
            return e.getCause();
        }
    }

    public static void main(String[] args) {
        check("hot interface call", guest -> {
            Service service = (Service) guest.getConstructor().newInstance();
            int total = 0;
            for (int i = 0; i < 300_000; i++) total += service.serve(i);
            Thread.sleep(500); // HotSpot's compile queue holds the classes for a moment.
            return total;
        });
        check("inflated reflection", guest -> {
            Method serve = guest.getMethod("serve", Object.class);
            for (int i = 0; i < 40; i++) serve.invoke(guest.getConstructor().newInstance(), i);
            return null;
        });
        check("exception", MoreHolders::failure);
        check("its elements", guest -> failure(guest).getStackTrace());
        check("stack frame", guest -> guest.getMethod("walk").invoke(null));
        check("access control context", guest -> guest.getMethod("context").invoke(null));
        check("empty array", guest -> Array.newInstance(guest, 0, 0));
        check("module", Class::getModule);
        check("method type", guest -> MethodType.methodType(guest));
        check("failed initialiser", guest -> ((Loader) guest.getClassLoader()).define("Failing").getConstructor().newInstance());
        check("host's failed initialiser", guest -> guest.getMethod("touchHost").invoke(null));
        check("initiating loader", guest -> {
            ClassLoader child = new ClassLoader(null) {
                Reference<Class<?>> once = new WeakReference<>(null);
                ClassLoader with(Class<?> type) { once = new WeakReference<>(type); return this; }
                @Override protected Class<?> findClass(String name) { return once.get(); }
            }.with(guest);
            Class.forName(guest.getName(), false, child);
            return child;
        });
        check("hidden class", guest -> ((MethodHandles.Lookup) guest.getMethod("lookup").invoke(null)).defineHiddenClass(bytes("Failing"), false).lookupClass());
        check("class value", guest -> new ClassValue<String>() { protected String computeValue(Class<?> type) { return "v"; } }.get(guest));
        for (MethodHandles.Lookup.ClassOption option : MethodHandles.Lookup.ClassOption.values()) {
            attempt(option.name(), () -> isGone(new WeakReference<>(MethodHandles.lookup().defineHiddenClass(bytes("Guest"), true, option).lookupClass())));
        }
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
