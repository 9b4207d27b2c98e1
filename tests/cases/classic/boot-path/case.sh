# Replacing a class of rt.jar, the order of the boot class path, and the two kinds of home.
# jdk: 8
build() {
    src patch/java/util/Stack.java <<< 'package java.util; public class Stack<E> extends Vector<E> {
        public E push(E item) { addElement(item); return item; } public E pop() { return remove(size() - 1); }
        public E peek() { return lastElement(); }
        public boolean empty() { return isEmpty(); } public String toString() { return "patched"; } }'
    src Main.java <<< 'public class Main { public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home");
        System.out.println(new java.util.Stack<Object>() + " " + javax.crypto.Cipher.class.getPackage().getName() + " "
            + ClassLoader.getSystemResource("java/util/Stack.class").toString().replace(home, "JRE") + " "
            + System.getProperty("sun.boot.class.path").replace(home, "JRE")); } }'
    javac -d boot patch/java/util/Stack.java
    javac -d app Main.java
    mkdir endorsed
    jar cf endorsed/patch.jar -C boot .
}

run() {
    local lib=$JAVA_HOME/jre/lib
    try plain java -cp app Main
    try prepended java -Xbootclasspath/p:boot -Xbootclasspath/p:absent -Xbootclasspath/a:last -cp app Main
    try appended java -Xbootclasspath/a:boot -cp app Main
    try replaced java -Xbootclasspath/a:lost "-Xbootclasspath:boot:$lib/rt.jar:$lib/jce.jar" -cp app Main
    try "without jce.jar" show "-Xbootclasspath:$lib/rt.jar" -cp app Main
    java -Xbootclasspath:boot -cp app Main > /dev/null 2>&1
    echo "without rt.jar: exit $?"
    try endorsed java -Djava.endorsed.dirs=endorsed -Xbootclasspath/p:first -cp app Main
    JAVA_HOME=$JAVA_HOME/jre try "a JRE alone" java -cp app Main
    java -Xshare:off -verbose:class -Xbootclasspath/p:endorsed/patch.jar -cp app Main |
        grep -E 'Loaded (java.lang.Object|java.util.Stack|javax.crypto.Cipher|Main) '
    java -Xshare:off -verbose:class -cp app Main | grep -E '^.Opened .*/(rt|jce).jar'
    java -version 2>&1 | head -2
    java -XshowSettings:vm -version 2>&1 | head -1
    java -help 2>&1 | head -1
    for option in --version --add-opens=a/b=c -Xlog:gc @file -d64 -noverify -XX:MaxPermSize=8m -XX:+UseParNewGC; do
        echo "$option: $(java "$option" -cp app Absent 2>&1 | grep -v deprecated | head -1)"
    done
}
