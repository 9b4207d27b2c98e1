# Classes from a signed jar carry its signers and are checked against their digests. One package cannot
# mix signers, or be split once a jar seals it. The key is a throwaway made by the build.
build() {
  for name in A B; do src p/$name.java <<< "package p; public class $name {}"; done
  src Main.java <<'JAVA'
public class Main {
    public static void main(String[] args) throws Exception {
        for (String name : args) {
            try {
                Class<?> c = Class.forName(name);
                System.out.println(name + " signers=" + (c.getSigners() == null ? 0 : c.getSigners().length)
                    + " sealed=" + c.getPackage().isSealed() + " version=" + c.getPackage().getImplementationVersion());
            } catch (SecurityException e) {
                System.out.println(e);
            }
        }
    }
}
JAVA
  mkdir app; javac -d app Main.java p/*.java; mkdir loose; mv app/p loose
  jar cf signed.jar -C loose p/A.class
  printf 'Sealed: true\nImplementation-Version: 2.5\n' > m.txt; jar cfm sealed.jar m.txt -C loose p/A.class
  keytool -genkeypair -keystore keys -storepass example -keypass example -alias test -dname CN=Test -keyalg RSA -keysize 2048 -validity 9000
  jarsigner -keystore keys -storepass example -digestalg SHA-256 signed.jar test
  mkdir open; (cd open; jar xf ../signed.jar)
  javac -g:none -d open p/A.java; jar cfM changed.jar -C open .
  printf 'Main-Class: Main\n' > open/META-INF/MANIFEST.MF; cp app/Main.class open; jar cfM shaded.jar -C open .
}
run() {
  try "signed first" java -cp app:signed.jar:loose Main p.A p.B
  try "unsigned first" java -cp app:signed.jar:loose Main p.B p.A
  try "class changed after signing" java -cp app:changed.jar Main p.A
  try "sealed first" java -cp app:sealed.jar:loose Main p.A p.B
  try "sealed second" java -cp app:sealed.jar:loose Main p.B p.A
  java -jar shaded.jar > log 2>&1; echo "signature files left in a repacked jar: exit $?: $(grep -m1 -o 'java.lang.SecurityException.*' log)"
}
