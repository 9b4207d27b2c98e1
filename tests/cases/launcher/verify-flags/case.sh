# -Xverify:none and -noverify switch the verifier off; by default it checks the class path but not the
# boot class path. The class here is harmless: it only lacks its stack map.
build() {
  src Loose.java <<< 'public class Loose { public static String sign(int n) { return n < 0 ? "minus" : "plus"; } }'
  src Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) {
        try {
            System.out.println(Loose.sign(-1) + " " + Loose.sign(1));
        } catch (VerifyError e) {
            System.out.println(e.getClass().getName());
        }
    }
}
JAVA
  javac Main.java
  mkdir lib
  LC_ALL=C sed 's/StackMapTable/StackMapTablX/' Loose.class > lib/Loose.class
  rm Loose.class
}
run() {
  for flags in '' -Xverify:none -noverify -Xverify:remote -Xverify:all \
      -Xbootclasspath/a:lib '-Xbootclasspath/a:lib -Xverify:all' '-Xverify:none -Xverify:remote'; do
    echo "[$flags] $(java $flags -cp .:lib Main 2>/dev/null)"
  done
}
