# A loader may get its bytes anywhere: here from rows of an in-memory H2 database, stored enciphered. The
# VM calls back into it, and so into JDBC, for supertypes and for each reference as it is first used.
# jdk: 11+
build() {
  src p/Job.java <<< 'package p; public class Job extends Base { public String toString() { return name() + " with " + new Tool(); } }
    class Base { String name() { return "job"; } } class Tool { public String toString() { return "tool"; } }'
  mkdir plain; javac -d plain p/Job.java
  javac Main.java
}
run() { java -cp ".:${JARS:-/usr/share/java}/h2.jar" Main; }
