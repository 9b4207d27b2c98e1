import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Main {
    interface Named {
        int CONSTANT = 7;
        default String name() { return "default"; }
        static void helper() {}
    }

    abstract static class Base implements Named {
        int shadowed = 1;
        Base() {}
        abstract void missing();
    }

    static class Derived extends Base {
        static int shadowed = 2;
        String made = "by its constructor";
        void missing() {}
    }

    static class Lazy {
        static { System.out.println("Lazy is initialised"); }
    }

    static class Node {
        Node next = this;
        Node step() { return next; }
    }

    static class NoMessage extends RuntimeException {}

    static native Class<?> find(String name);
    static native Object method(Class<?> type, String name, String descriptor, boolean isStatic);
    static native Object field(Class<?> type, String name, String descriptor, boolean isStatic);
    static native Object alloc(Class<?> type);
    static native Object construct(Class<?> type, Class<?> constructorsClass);
    static native Object call(Object receiver, Class<?> type, String name, String descriptor, boolean virtual);
    static native void register(Class<?> type, String name, String descriptor);
    static native void unregister(Class<?> type);
    static native void throwNew(Class<?> type, String message);
    static native void describe(Throwable thrown);
    static native void callWhilePending(Throwable first, Runnable action);
    static native void region(int[] array, int start, int length);
    static native String substring(String text, int start, int length);
    static native void store(Object[] array, int index, Object value);
    static native Object newArray(int length, Class<?> component);
    static native int unlock(Object object);
    static native int walk(Node node, int steps);
    static native String frames();
    static native long capacity(Object buffer);
    static native Object module(Object type);
    static native boolean assignable(Class<?> from, Class<?> to);
    static native Class<?> superclass(Class<?> type);
    static native Class<?> define(String name, ClassLoader loader, byte[] bytes);
    static native String fromThread();
    static native boolean wideTruth();
    static native void unbound(int[] a, String b);

    static class Bound {
        static native int answer();
    }

    static void show(String what, Callable<Object> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Throwable thrown) {
            System.out.println(what + ": " + thrown + (thrown.getCause() == null ? "" : " <- " + thrown.getCause()));
        }
    }

    static void run(String what, Runnable action) {
        show(what, () -> { action.run(); return "returned"; });
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("corners");
        for (String name : new String[] {"java/lang/String", "java.lang.String", "Ljava/lang/String;", "[[I", "I", "",
                "[LMain$Lazy;", "Main$Lazy", "no/Such", "[Lno/Such;", null}) {
            show("find " + name, () -> find(name));
        }

        show("default method", () -> method(Derived.class, "name", "()Ljava/lang/String;", false));
        show("Object's through an interface", () -> method(Named.class, "hashCode", "()I", false));
        show("of an array", () -> method(int[].class, "hashCode", "()I", false));
        show("constructor", () -> method(Derived.class, "<init>", "()V", false));
        show("inherited constructor", () -> method(Derived.class, "<init>", "(I)V", false));
        show("static of an interface", () -> method(Derived.class, "helper", "()V", true));
        show("not static", () -> method(Derived.class, "missing", "()V", true));
        show("wrong descriptor", () -> method(Derived.class, "missing", "()I", false));
        show("unheard of", () -> method(Derived.class, "neverHeard" + args.length, "()V", false));
        show("hidden field", () -> field(Derived.class, "shadowed", "I", false));
        show("hiding field", () -> field(Derived.class, "shadowed", "I", true));
        show("constant", () -> field(Derived.class, "CONSTANT", "I", true));
        show("no field", () -> field(Derived.class, "made", "I", false));
        show("no static field", () -> field(Derived.class, "made", "Ljava/lang/String;", true));

        for (Class<?> type : new Class<?>[] {Base.class, Named.class, int[].class, Class.class}) {
            show("alloc", () -> alloc(type));
        }
        show("a superclass's constructor", () -> ((Derived) construct(Derived.class, Base.class)).made);
        show("interface call", () -> call(new Derived(), Named.class, "name", "()Ljava/lang/String;", true));
        show("null receiver", () -> call(null, Named.class, "name", "()Ljava/lang/String;", true));
        show("abstract", () -> {
            try {
                return call(new Derived(), Base.class, "missing", "()V", false);
            } catch (AbstractMethodError error) {
                return error.getClass();
            }
        });

        run("unbound", () -> unbound(null, null));
        run("not native", () -> register(Derived.class, "missing", "()V"));
        run("mismatch", () -> register(Bound.class, "answer", "()J"));
        run("unheard of", () -> register(Bound.class, "neverHeard" + args.length, "()I"));
        show("registered", () -> { register(Bound.class, "answer", "()I"); return Bound.answer(); });
        show("unregistered", () -> { unregister(Bound.class); return Bound.answer(); });

        run("no message", () -> throwNew(IllegalStateException.class, null));
        run("no such constructor", () -> throwNew(NoMessage.class, "text"));
        Throwable bare = new Error("described");
        bare.setStackTrace(new StackTraceElement[0]);
        run("describe", () -> describe(bare));
        run("stays pending", () -> callWhilePending(new Error("first"), () -> System.out.println("ran")));
        run("is replaced", () -> callWhilePending(new Error("first"), () -> { throw new Error("second"); }));

        for (int[] range : new int[][] {{4, 0}, {5, 0}, {-1, 2}, {1, -1}, {2, Integer.MAX_VALUE}}) {
            run("region", () -> region(new int[4], range[0], range[1]));
            show("substring", () -> substring("four", range[0], range[1]));
        }
        show("substring", () -> substring("a\u0100bc\0d", 2, 4).replace('\0', '0'));
        run("store", () -> store(new String[1], 1, "x"));
        run("store", () -> store(new String[1], 0, 1));
        run("store", () -> store(new int[1][][], 0, "x"));
        show("negative length", () -> newArray(-2, String.class));
        show("unlock", () -> unlock(new Object()));
        show("unlock null", () -> unlock(null));
        show("walk", () -> walk(new Node(), 6_000_000));
        show("frames", Main::frames);
        show("capacities", () -> List.of(capacity(null), capacity(""), capacity(ByteBuffer.allocate(8)),
                capacity(ByteBuffer.allocateDirect(8).asIntBuffer())));
        show("module", () -> module(int[].class));
        show("module", () -> module("no class"));
        show("module", () -> module(null));
        show("assignable", () -> List.of(assignable(int.class, int.class), assignable(int.class, Object.class),
                assignable(Named.class, Object.class), assignable(int[].class, Cloneable.class)));
        show("superclasses", () -> Arrays.asList(superclass(Named.class), superclass(int.class), superclass(String[].class)));
        byte[] node = Files.readAllBytes(Paths.get("Main$Node.class"));
        show("define", () -> define(null, new ClassLoader() {}, node) != Node.class);
        show("define", () -> define("Other", new ClassLoader() {}, node));
        show("define", () -> define("Main$Node", new ClassLoader() {}, new byte[3]));
        show("from a thread", Main::fromThread);
        show("wide truth", () -> wideTruth() == true);
    }
}
