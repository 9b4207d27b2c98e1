# An extension comes ahead of the class path, and sees that only through the context loader.
# jdk: 8
build() {
    src lib/Library.java <<< 'package lib; public class Library { public static void run() {
        System.out.println(Library.class.getClassLoader().getClass().getName() + " " + new Helper());
        try { Class.forName("Main"); } catch (ClassNotFoundException e) { System.out.println(e); }
        try { System.out.println(Thread.currentThread().getContextClassLoader().loadClass("Main")); }
        catch (ClassNotFoundException e) { System.out.println(e); } } }'
    src lib/Helper.java <<< 'package lib; class Helper { public String toString() { return "helper"; } }'
    src lib/Friend.java <<< 'package lib; public class Friend { public static Object call() { return new Helper(); } }'
    src Main.java <<< 'public class Main { public static void main(String[] args) {
        lib.Library.run();
        try { System.out.println(lib.Friend.call()); } catch (LinkageError e) { System.out.println(e); }
        try { System.getProperty("user.home"); System.out.println("allowed"); }
        catch (SecurityException e) { System.out.println(e); } } }'
    javac -d app Main.java lib/*.java
    mkdir ext
    jar cf ext/library.jar -C app lib/Library.class -C app lib/Helper.class
}

run() {
    try "class path" java -cp app Main
    try extension java -Djava.ext.dirs=ext -cp app Main
    try "security manager" java -Djava.ext.dirs=ext -Djava.security.manager -cp app Main
}
