import java.io.IOException;
import java.io.InputStream;

/** Which loader defines a class: a loader asks its parent first, unless it is written not to. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws ClassNotFoundException {
        System.out.println("1. The JDK has a chain of three loaders");
        for (Class<?> type : new Class<?>[] {Main.class, java.sql.Date.class, String.class}) {
            System.out.println("  " + origin(type));
        }

        System.out.println("2. A loader that has a class of its own still asks its parent first");
        System.out.println("  " + origin(new CopyingLoader("polite", false).loadClass("Main$Library")));

        System.out.println("3. A web container's loader looks in its own jars first");
        System.out.println("  " + origin(new CopyingLoader("webapp", true).loadClass("Main$Library")));
    }

    private static String origin(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return type.getName() + " is defined by " + (loader == null ? "bootstrap" : loader.getName());
    }

    static final class Library {}

    /** Has its own copy of each class of this program. */
    private static final class CopyingLoader extends ClassLoader {
        private final boolean isChildFirst;

        CopyingLoader(String name, boolean isChildFirst) {
            super(name, Main.class.getClassLoader());
            this.isChildFirst = isChildFirst;
        }

        /** The VM calls this too, for each class that one of this loader's classes needs. */
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            System.out.println("  " + getName() + " is asked for " + name);
            boolean looksFirst = isChildFirst && name.startsWith("Main$") && findLoadedClass(name) == null;
            return looksFirst ? findClass(name) : super.loadClass(name, resolve);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream file = getParent().getResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
