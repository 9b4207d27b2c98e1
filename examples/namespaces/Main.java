import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntSupplier;

/** A class is a name and a loader: the same file in two loaders makes two classes. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        IntSupplier left = counterIn("left");
        IntSupplier right = counterIn("right");

        System.out.println("1. One name, two classes");
        System.out.println("  same name:  " + left.getClass().getName().equals(right.getClass().getName()));
        System.out.println("  same class: " + (left.getClass() == right.getClass()));

        System.out.println("2. Each has its own static fields");
        System.out.println("  left counts " + left.getAsInt() + ", " + left.getAsInt());
        System.out.println("  right counts " + right.getAsInt());

        System.out.println("3. They meet only through types that a common parent defines, such as IntSupplier");
        try {
            System.out.println((Counter) left);
        } catch (ClassCastException e) {
            System.out.println("  " + e.getMessage());
        }
    }

    /** The new loader's parent is the bootstrap loader, which has no Counter. */
    private static IntSupplier counterIn(String name) throws ReflectiveOperationException {
        URL[] path = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        ClassLoader loader = new URLClassLoader(name, path, null);
        return (IntSupplier) loader.loadClass("Main$Counter").getConstructor().newInstance();
    }

    public static final class Counter implements IntSupplier {
        private static int count;

        public Counter() {}

        @Override
        public int getAsInt() {
            return ++count;
        }
    }
}
