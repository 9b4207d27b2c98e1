// A class whose initialisation runs no Java code does not become erroneous by being first used on a full stack.
public class OnAFullStack {
    static class A {}
    static class B extends A {}
    static class C extends B {}
    static class D extends C { static int count; }

    static void dive() {
        try {
            dive();
        } catch (StackOverflowError e) {
            D.count++;
        }
    }

    public static void main(String[] args) throws Exception {
        Class.forName("OnAFullStack$D", false, OnAFullStack.class.getClassLoader()).getConstructors();
        dive();
        System.out.println(D.count > 0);
    }
}
