// Classes and loaders in odd states: hidden classes, names that disagree, failed definitions and mismatched nesting.
// jdk: 17
import static java.lang.invoke.MethodHandles.Lookup.ClassOption.*;
import java.io.*;
import java.lang.invoke.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;

public class OddLoaders {
    public static class Base {}
    public static class Child extends Base { public Base field; public Base method() throws Trouble { return null; } }
    public static class Trouble extends Exception {}
    public static class Self implements Supplier<Object> {
        static Self[] many;
        public Object get() { return List.of(new Self().getClass() == getClass(), Self.class.isHidden(), new Throwable().getStackTrace()[0].getMethodName()); }
    }
    public static class Failing { static { if (true) throw new IllegalStateException("no"); } }

    static byte[] bytes(String name) {
        try (InputStream in = OddLoaders.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static byte[] renamed(String name, String from, String to) {
        return new String(bytes(name), StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    static class Loader extends ClassLoader {
        BiFunction<Loader, String, Class<?>> source = (loader, name) -> null;

        Loader(ClassLoader parent) { super("odd", parent); }

        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }

        Class<?> define(String name) { return define(name, bytes(name)); }

        Class<?> direct(byte[] bytes) { return defineClass(null, ByteBuffer.allocateDirect(bytes.length).put(bytes).flip(), null); }

        Class<?> known(String name) { return findLoadedClass(name); }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            Class<?> found = source.apply(this, name);
            if (found == null) throw new ClassNotFoundException(name);
            return found;
        }
    }

    static void describe(String label, Class<?> type) {
        List<Step> questions = List.of(type::getName, type::getSimpleName, type::getCanonicalName, type::getDeclaringClass, type::getEnclosingClass,
            type::getDeclaredFields, type::getDeclaredMethods, type::getDeclaredConstructors, type::getModifiers, type::getNestHost, type::descriptorString,
            type::arrayType, () -> type.getDeclaredClasses().length, type::isAnonymousClass, type::getPackageName, () -> Class.forName(type.getName(), false, type.getClassLoader()));
        for (Step question : questions) attempt(label + " " + questions.indexOf(question), question);
    }

    public static void main(String[] args) throws Exception {
        String base = "OddLoaders$Base", child = "OddLoaders$Child", self = "OddLoaders$Self";
        ClassLoader app = OddLoaders.class.getClassLoader();
        describe("outer class of another loader", new Loader(app).define(base));
        describe("no outer class", new Loader(null).define(base));
        Loader partial = new Loader(null);
        partial.define(base);
        describe("no exception class", partial.define(child));
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Class<?> hidden = lookup.defineHiddenClass(bytes(self), true).lookupClass();
        describe("hidden", hidden);
        describe("hidden nestmate", lookup.defineHiddenClass(bytes(base), false, NESTMATE, STRONG).lookupClass());
        describe("lambda", ((Runnable) () -> {}).getClass());
        attempt("hidden runs", () -> ((Supplier<?>) hidden.getConstructor().newInstance()).get());
        attempt("hidden cast", () -> (Runnable) hidden.getConstructor().newInstance());
        attempt("hidden store", () -> ((Object[]) new String[1])[0] = hidden.getConstructor().newInstance());
        attempt("hidden fails", () -> lookup.defineHiddenClass(bytes("OddLoaders$Failing"), true));
        attempt("hidden is truncated", () -> lookup.defineHiddenClass(Arrays.copyOf(bytes(base), bytes(base).length - 1), true));
        attempt("lookup duplicates", () -> lookup.defineClass(bytes("OddLoaders")));

        Loader loader = new Loader(null);
        attempt("wrong name", () -> loader.define("Other", bytes(base)));
        attempt("array name", () -> loader.define("[I", bytes(base)));
        attempt("empty name", () -> loader.define("", bytes(base)));
        attempt("empty file", () -> loader.define("Other", new byte[0]));
        attempt("empty nameless file", () -> loader.define(null, new byte[0]));
        attempt("prohibited, nameless", () -> loader.define(null, renamed(base, base, "java/lang/Basic")));
        attempt("no superclass", () -> loader.define(child));
        attempt("nothing recorded", () -> loader.known(child));
        attempt("direct buffer", () -> loader.direct(bytes(base)));
        attempt("retry", () -> loader.define(child));
        attempt("duplicate", () -> loader.define(child));
        attempt("initiated", () -> loader.known("java.lang.Object") + " " + loader.known("java.lang.Thread"));
        attempt("array not yet made", () -> loader.known("[L" + child + ";"));
        attempt("array made", () -> Class.forName("[[L" + child + ";", true, loader) + " " + loader.known("[L" + child + ";") + loader.known("[I"));
        Loader delegating = new Loader(app);
        Class.forName(base, false, delegating);
        attempt("defines what it initiated", () -> delegating.define(base));

        List<BiFunction<Loader, String, Class<?>>> sources = List.of(
            (l, name) -> String.class, (l, name) -> int.class, (l, name) -> hidden, (l, name) -> Base[].class,
            (l, name) -> { throw new IllegalStateException(name); }, (l, name) -> l.define(child),
            (l, name) -> { l.define(base); return Base.class; }, (l, name) -> { l.define(base); return null; });
        for (BiFunction<Loader, String, Class<?>> source : sources) {
            Loader first = new Loader(null), second = new Loader(null);
            first.source = second.source = source;
            for (int round = 0; round < 2; round++) {
                attempt("source " + sources.indexOf(source) + ", forName", () -> Class.forName(base, false, first).getClassLoader() == first);
                attempt("source " + sources.indexOf(source) + ", superclass", () -> second.define(child));
            }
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
