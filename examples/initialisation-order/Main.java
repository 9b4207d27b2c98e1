/** When static initialisers run: at the first real use, supertypes first, and only once. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        System.out.println("1. A class literal, an array and a constant initialise nothing");
        System.out.println("  " + Child.class.getName() + ", " + new Child[2].length + ", " + Child.CONSTANT);

        System.out.println("2. A static field initialises only the class that declares it");
        System.out.println("  " + Child.inherited);

        System.out.println("3. An instance needs its class, and any interface that has a default method");
        new Child().greet();

        System.out.println("4. In a cycle, a class is seen before its initialiser has finished");
        System.out.println("  hen " + Hen.age + ", egg " + Egg.age);

        System.out.println("5. An initialiser that fails is never run again");
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                System.out.println(Broken.port);
            } catch (LinkageError e) {
                System.out.println("  " + e);
            }
        }
    }

    static String announce(String name) {
        System.out.println("  initialising " + name);
        return name;
    }

    interface Plain {
        String NAME = announce("Plain");
    }

    interface WithDefault {
        String NAME = announce("WithDefault");

        default void greet() {}
    }

    static class Parent {
        static String inherited = announce("Parent");
    }

    static final class Child extends Parent implements Plain, WithDefault {
        static final int CONSTANT = 42;
        static String own = announce("Child");
    }

    static final class Hen {
        static int age = Egg.age + 1;
    }

    static final class Egg {
        static int age = Hen.age + 1;
    }

    static final class Broken {
        static int port = Integer.parseInt("eighty");
    }
}
