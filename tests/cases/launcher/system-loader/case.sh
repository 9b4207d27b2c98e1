# -Djava.system.class.loader names a loader that is made with the default one as its parent. It becomes
# the system and context loader, and the main class is loaded through it.
build() {
  src Custom.java <<'JAVA'
public class Custom extends java.net.URLClassLoader {
    public Custom(ClassLoader parent) throws Exception {
        super(new java.net.URL[] {new java.io.File("extra/").toURI().toURL()}, parent);
        System.out.println("made with parent " + parent.getClass().getName());
    }
}
class Unfit extends ClassLoader {}
JAVA
  src extra/Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) {
        System.out.println("system: " + ClassLoader.getSystemClassLoader().getClass().getName());
        System.out.println("context: " + Thread.currentThread().getContextClassLoader().getClass().getName());
        System.out.println("main class: " + Main.class.getClassLoader().getClass().getName());
        System.out.println("default parent: " + new ClassLoader() {}.getParent().getClass().getName());
    }
}
JAVA
  javac Custom.java extra/Main.java
}
run() {  # some JDKs warn that this option limits class data sharing
  echo "-- main class that only it can find"; java -Djava.system.class.loader=Custom -cp . Main | grep -v warning
  echo "-- main class on the class path"; java -Djava.system.class.loader=Custom -cp .:extra Main | grep -v warning
  for name in Absent Unfit; do
    java -Djava.system.class.loader=$name -cp .:extra Main > log 2>&1
    echo "$name: exit $?: $(grep -m1 -oE '(ClassNotFound|NoSuchMethod)Exception' log)"
  done
}
