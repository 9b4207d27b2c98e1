# URLClassLoader over a folder, a jar, a jar: URL and HTTP (a server that the case starts on loopback).
# A URL that ends in a slash is a folder; any other is a jar.
build() {
  src site/p/Hello.java <<< 'package p; public class Hello { public String toString() { return new Helper().toString(); } }'
  src site/p/Helper.java <<< 'package p; class Helper { public String toString() { return "hello"; } }'
  javac site/p/*.java Main.java
  jar cf site/lib.jar -C site p
  jar cf outer.jar site/p site/lib.jar
}
run() { java -cp . Main; }
