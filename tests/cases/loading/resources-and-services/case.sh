# Resources are found parent first, getResources lists every copy in order, and ServiceLoader builds on
# that: providers are loaded lazily, once each, and a bad entry is a ServiceConfigurationError.
build() {
  for place in app one two; do
    src $place/META-INF/app.factories <<< "factory=p.${place^}"
    src $place/p/note.txt <<< $place
    src $place/p/${place^}.java <<< "package p; public class ${place^} implements Runnable {
      static { System.out.println(\"  ${place^} initialised\"); } public void run() {} }"
  done
  services=META-INF/services/java.lang.Runnable
  printf '# comment\np.App\n' | src app/$services
  printf '  p.One # trailing\r\n\r\np.App' | src one/$services
  src two/$services <<< p.Two
  src absent/$services <<< p.Gone
  src unfit/$services <<< p.Unfit
  src unfit/p/Unfit.java <<< 'package p; public class Unfit {}'
  javac Main.java */p/*.java
  mv Main*.class app; jar cf two.jar -C two .
}
run() { java -cp app Main; }
