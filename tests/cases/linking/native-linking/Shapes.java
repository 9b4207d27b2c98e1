import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

/** What reflection, serialization and stack traces show of lambdas, and how they adapt their values. */
public class Shapes extends ArrayList<String> {
    interface Marker {}
    interface Stored extends Serializable { Object get(); }
    interface General<T> { T pick(T value); }
    interface Narrow { String pick(String value); }
    interface Both extends General<String>, Narrow {}
    interface Wide { double mix(byte b, short s, char c, int i, long l, float f, Integer boxed, Character letter); }
    interface Noisy { Object NOTE = say("Noisy.<clinit>"); void run(); default void unused() {} }
    interface Broken { int VALUE = Integer.parseInt("x"); void run(); default void unused() {} }
    interface Greeter {
        default String greet() { return "hello"; }
        default Supplier<String> later() { return () -> greet() + "!"; }
        static String shout(String text) { return text.toUpperCase(); }
    }
    static class Plain implements Greeter {}
    static class Lazy { static { say("Lazy.<clinit>"); } static int answer() { return 42; } }

    static Object say(Object text) { System.out.println(text); return text; }
    static double mix(int b, long s, int c, float i, double l, double f, long boxed, double letter) {
        return b + s + c + i + l + f + boxed + letter;
    }
    @SuppressWarnings("unchecked") static <T> T any(Object value) { return (T) value; }
    static long wide() { return 1L << 40; }
    static int count(Object... values) { return values.length; }
    private String own() { return "own"; }

    static String scrub(Object text) { return String.valueOf(text).replaceAll("\\$\\d+/0x\\p{XDigit}{16}", "\\$N/0x"); }

    static void attempt(String title, Callable<?> body) {
        try {
            say(title + ": " + scrub(body.call()));
        } catch (Throwable e) {
            say(title + ": " + e.getClass() + " " + (e.getCause() == null ? scrub(e.getMessage()) : e.getCause().getClass()));
        }
    }

    static void describe(Object lambda) throws Exception {
        Class<?> type = lambda.getClass();
        say(scrub(type.toGenericString() + " " + type.getModifiers() + " " + Arrays.toString(type.getInterfaces())));
        say("  " + (type.getClassLoader() == Shapes.class.getClassLoader()) + " " + type.isSynthetic() + " "
            + (type.getProtectionDomain() == Shapes.class.getProtectionDomain()) + " " + type.getCanonicalName() + " "
            + Class.class.getMethod("getNestHost").invoke(type));
        List<Member> members = new ArrayList<>(Arrays.asList(type.getDeclaredFields()));
        members.addAll(Arrays.asList(type.getDeclaredConstructors()));
        members.addAll(Arrays.asList(type.getDeclaredMethods()));
        members.stream().map(member -> "  " + scrub(member) + " " + member.getModifiers()).sorted().forEach(Shapes::say);
    }

    static Object copy(Object lambda) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(lambda); }
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        say((SerializedLambda) replace.invoke(lambda));
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static Runnable constant() { return () -> {}; }
    static Supplier<Object> capturing(Object value) { return () -> value; }

    void inherited() {
        attempt("private", this::own);
        attempt("super", super::toString);
        attempt("protected", () -> { BiConsumer<Integer, Integer> cut = this::removeRange; cut.accept(0, 0); return size(); });
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Exception {
        long big = wide(); double half = 0.5; boolean yes = true; char c = 'c'; byte b = -1; int[] array = {7};
        describe(constant());
        describe((Supplier<String>) () -> big + " " + half + yes + c + b + array[0]);
        describe((Runnable & Marker & Serializable) () -> say(big));
        describe((Stored) () -> 1);
        describe((Both) text -> text);
        say("identity " + (constant() == constant()) + " " + (capturing(1) == capturing(1)) + " "
            + (capturing(1).getClass() == capturing(2).getClass()));

        attempt("captures", () -> big + " " + half + yes + c + b + array[0] + args.length + big);
        attempt("widening", () -> ((Wide) Shapes::mix).mix((byte) -1, (short) -2, 'a', 1 << 24 | 1, big, 0.1f, 5, 'b'));
        attempt("null box", () -> ((Wide) Shapes::mix).mix(b, b, c, 0, 0, 0, null, 'b'));
        attempt("boxed argument", () -> ((IntFunction<String>) Objects::toString).apply(3));
        attempt("boxed result", Shapes::wide);
        attempt("dropped result", () -> { ((Runnable) Shapes::wide).run(); ((Runnable) Object::new).run(); return "ok"; });
        attempt("widened result", () -> ((DoubleSupplier) Shapes::wide).getAsDouble());
        attempt("unboxed result", () -> ((ToLongFunction<String>) Integer::valueOf).applyAsLong("12"));
        for (Object value : new Object[] {1, 2.5, 'x', true, "text", null}) {
            attempt("any int", () -> ((ToIntFunction<Object>) Shapes::<Integer>any).applyAsInt(value));
            attempt("any boolean", () -> ((Predicate<Object>) Shapes::<Boolean>any).test(value));
            attempt("any string", () -> ((Narrow) text -> any(value)).pick(""));
            attempt("receiver", () -> ((Function) (Function<String, Integer>) String::length).apply(value));
            attempt("bridge", () -> ((General) (Both) text -> text + "?").pick(value));
        }
        attempt("varargs", () -> ((ToIntFunction<Object[]>) Shapes::count).applyAsInt(args));
        attempt("constructor", () -> ((IntFunction<StringBuilder>) StringBuilder::new).apply(9).capacity());
        attempt("default through class", new Plain()::greet);
        attempt("in interface", () -> new Plain().later().get());
        attempt("interface static", () -> ((Narrow) Greeter::shout).pick("hi"));
        attempt("Object's through interface", () -> ((Function<Comparable<?>, String>) Comparable::toString).apply(4));
        attempt("caller sensitive", () -> { Loading load = Class::forName; return load.load("Shapes"); });
        new Shapes().inherited();

        IntSupplier lazy = Lazy::answer;
        say("linked");
        say(lazy.getAsInt());
        Noisy noisy = () -> {};
        say("linked");
        attempt("broken interface", () -> (Broken) () -> {});

        attempt("stored", () -> ((Stored) copy((Stored) () -> big + " " + half + yes + c + b)).get());
        attempt("stored constructor", () -> ((Stored) copy((Stored) ArrayList::new)).get());
        attempt("stored bound", () -> ((Stored) copy((Stored) "abc"::length)).get());
        attempt("stored interface", () -> ((Stored) copy((Stored) Arrays.asList(1)::size)).get());
        attempt("stored default", () -> ((Function) copy((Function<Plain, String> & Serializable) Plain::greet)).apply(new Plain()));
        attempt("not stored", () -> copy(constant()));
        attempt("trace", () -> Arrays.toString(capturing(null).get() == null ? new Throwable().getStackTrace() : null));
    }

    interface Loading { Class<?> load(String name) throws Exception; }
}
