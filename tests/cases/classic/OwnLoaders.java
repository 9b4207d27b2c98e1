// The mistakes that every tutorial makes with a loader of its own, and JDK 8's words for them.
// jdk: 8
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.Callable;

public class OwnLoaders {
    public static class Token {}

    public static class Maker {
        public static Token kept;

        public static Token make() {
            return new Token();
        }

        public Token get() {
            return null;
        }
    }

    public interface Source {
        Token get();
    }

    public static class Caller implements Callable<Object> {
        public Object call() {
            new Token();
            return Maker.make();
        }
    }

    public static class LateCaller implements Callable<Object> {
        public Object call() {
            Maker.make();
            return new Token();
        }
    }

    public static class Reader implements Callable<Object> {
        public Object call() {
            new Token();
            return Maker.kept;
        }
    }

    public static class Overrider extends Maker {
        public Token get() {
            return null;
        }
    }

    public static class Implementer implements Source {
        public Token get() {
            return null;
        }
    }

    public static class Asker implements Callable<Object> {
        public Object call() {
            return new Guard().report();
        }
    }

    @SuppressWarnings("deprecation")
    public static class Guard extends SecurityManager {
        public Guard() {}

        public String report() {
            Class<?> nearest = currentLoadedClass();
            return nearest + " " + (currentClassLoader() != null) + " " + classLoaderDepth() + " "
                + classDepth("OwnLoaders$Asker") + " " + inClass("Absent") + " "
                + sun.reflect.Reflection.getCallerClass(2).getName();
        }
    }

    /** Defines the token and one more class itself, and leaves the rest to its parent. */
    static class ChildFirst extends ClassLoader {
        private final String own;

        ChildFirst(String own) {
            this.own = "OwnLoaders$" + own;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals(own) && !name.endsWith("$Token")) {
                return super.loadClass(name, resolve);
            }
            Class<?> known = findLoadedClass(name);
            return known != null ? known : define(name, name);
        }

        Class<?> define(String name, String file) throws ClassNotFoundException {
            try {
                byte[] bytes = Files.readAllBytes(Paths.get(file + ".class"));
                Class<?> defined = defineClass(name, bytes, 0, bytes.length);
                resolveClass(defined);
                return defined;
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        Object create() throws Exception {
            return loadClass(own).newInstance();
        }
    }

    static void attempt(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    public static void main(String[] args) {
        new Token();
        String token = Token.class.getName();
        attempt("cast", () -> (Token) new ChildFirst("Token").create());
        attempt("twice", () -> {
            ChildFirst loader = new ChildFirst("Token");
            loader.define(token, token);
            return loader.define(token, token);
        });
        attempt("wrong name", () -> new ChildFirst("").define("a.Other", token));
        attempt("java.lang", () -> new ChildFirst("").define("java.lang.Token", token));
        for (String name : new String[] {"Caller", "LateCaller", "Reader", "Asker"}) {
            attempt(name, () -> ((Callable<?>) new ChildFirst(name).create()).call());
        }
        attempt("no foreign class", () -> new Asker().call());
        for (String name : new String[] {"Overrider", "Implementer"}) {
            attempt(name, () -> {
                ChildFirst loader = new ChildFirst(name);
                Class.forName(token, true, loader);
                return loader.create();
            });
        }
    }
}
