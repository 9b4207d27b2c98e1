# JDK 8: jars in java.ext.dirs go to the extension loader, ahead of the class path, and -Xbootclasspath
# comes ahead of both. Later JDKs refuse these options.
build() {
  for v in boot ext app; do
    src $v/Tool.java <<< "public class Tool { public String toString() { return \"$v\"; } }"
    javac $v/Tool.java
  done
  src Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) {
        ClassLoader loader = Tool.class.getClassLoader();
        System.out.println(new Tool() + " by " + (loader == null ? null : loader.getClass().getName()));
    }
}
JAVA
  javac -cp app -d app Main.java
  mkdir jars; jar cf jars/tool.jar -C ext Tool.class
}
run() {
  for flags in '' -Djava.ext.dirs=absent:jars -Djava.ext.dir=jars -Djava.ext.dirs=ext '-Djava.ext.dirs=jars -Xbootclasspath/p:boot' \
      -Xbootclasspath/p:boot "-Xbootclasspath:$JAVA_HOME/jre/lib/rt.jar:boot" -Djava.endorsed.dirs=jars; do
    out=$(java $flags -cp app Main 2>&1)
    echo "[${flags//$JAVA_HOME/JDK}] exit $?: ${out%%$'\n'*}"
  done
}
