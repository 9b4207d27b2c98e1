# -verbose:class logs each class as it is loaded, with its source, in the JDK's own format. Classes load
# on first use, supertypes before subtypes, and unused ones never.
build() {
  src zoo/Flyable.java <<< 'package zoo; public interface Flyable { void fly(); }'
  src zoo/Animal.java <<< 'package zoo; public class Animal {}'
  src zoo/Bird.java <<< 'package zoo; public class Bird extends Animal implements Flyable { Egg egg; public void fly() {} }'
  src zoo/Egg.java <<< 'package zoo; public class Egg {}'
  src zoo/Fish.java <<< 'package zoo; public class Fish extends Animal {}'
  src Keeper.java <<'JAVA'
public class Keeper extends ClassLoader {
    public static void main(String[] args) throws Exception {
        System.out.println("== before new");
        zoo.Bird bird = new zoo.Bird();
        System.out.println("== before an array");
        Object fish = new zoo.Fish[0];
        System.out.println("== before defineClass");
        byte[] egg = java.nio.file.Files.readAllBytes(java.nio.file.Paths.get("zoo/Egg.class"));
        new Keeper().defineClass("zoo.Egg", egg, 0, egg.length);
        System.out.println("== end");
    }
}
JAVA
  javac Keeper.java
  jar cf zoo.jar zoo/*.class
  mkdir app; mv Keeper.class app
}
ours() { grep -E '^== |(Loaded|\]) (Keeper|zoo\.)' | sed -E 's/^\[[0-9.]+s\]/[TIME]/; s/ +\]/]/g'; }
run() {
  java -verbose:class -cp app:zoo.jar Keeper > log
  ours < log
  echo "first class: $(grep -m1 -oE '(Loaded|\]) java\.[A-Za-z.]+' log | cut -d' ' -f2)"
  echo "-- the other spelling"
  if java -Xlog:disable -version 2>/dev/null; then
    java -Xlog:class+load:file=loaded.txt:tags -cp app:zoo.jar Keeper > /dev/null; ours < loaded.txt
  else
    java -XX:+TraceClassLoading -cp app:zoo.jar Keeper | ours
  fi
}
