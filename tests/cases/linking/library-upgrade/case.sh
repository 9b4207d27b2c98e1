# JLS 13.4, JVMS 5.4.3: an application run against a newer library than it was compiled with. Each
# error comes at the first use, with the message that people search for; compatible changes just work.
build() {
  src v1/lib/Car.java <<< 'package lib; public class Car { public static final int WHEELS = 4; public int speed; public Car() {} public Car(String name) {}
    public void run() {} public static long[] plan(int a, String[] b) { return null; } public String moved() { return "Car"; }
    public static String pick(Object o) { return "Object"; } }'
  src v1/lib/Gone.java <<< 'package lib; public class Gone { public static void call() {} }'
  src v1/lib/Gear.java <<< 'package lib; public enum Gear { LOW, HIGH, REVERSE }'
  src v1/lib/Shape.java <<< 'package lib; public class Shape {}'
  src v2/lib/Car.java <<< 'package lib; public class Car extends Vehicle { public static final int WHEELS = 6;
    public static String pick(Object o) { return "Object"; } public static String pick(String s) { return "String"; } }'
  src v2/lib/Vehicle.java <<< 'package lib; public class Vehicle { public String moved() { return "Vehicle"; } }'
  src v2/lib/Gear.java <<< 'package lib; public enum Gear { NEUTRAL, HIGH, LOW }'
  src v2/lib/Shape.java <<< 'package lib; public abstract class Shape {}'
  mkdir app
  javac v1/lib/*.java
  javac v2/lib/*.java
  javac -cp v1 -d app Worker.java
}
run() {
  echo "-- as compiled"; java -cp app:v1 Worker
  echo "-- upgraded"; java -cp app:v2 Worker
}
