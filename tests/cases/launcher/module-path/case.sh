# JVMS 5.3.6, 5.4.4: running from the module path; readability and exports are enforced by the VM at
# resolution, and the --add-* and --patch-module options relax them.
# jdk: 9+
build() {
  src s/lib/module-info.java <<< 'module lib { exports lib.api; provides Runnable with lib.impl.Secret; }'
  src s/lib/lib/api/Api.java <<< 'package lib.api; public class Api { private static int hidden; public static String who() { return "original"; } }'
  src s/lib/lib/impl/Secret.java <<< 'package lib.impl; public class Secret implements Runnable { public void run() {} }'
  src s/side/module-info.java <<< 'module side { exports side; }'
  src s/side/side/Side.java <<< 'package side; public class Side {}'
  src s/app/module-info.java <<< 'module app { requires lib; uses Runnable; }'
  src s/app/app/Main.java < Main.java
  javac -d mods --module-source-path s --add-exports lib/lib.impl=app --add-reads app=side $(find s -name '*.java')
  sed s/original/patched/ s/lib/lib/api/Api.java | src patch/lib/api/Api.java
  javac patch/lib/api/Api.java
  mkdir jars
  jar --create --file jars/app.jar --main-class app.Main -C mods/app .
  jar --create --file jars/lib-1.2.jar -C mods/lib lib
}
run() {
  try "plain" java -p mods -m app/app.Main
  try "resolved but not read" java -p mods --add-modules side -m app/app.Main
  try "relaxed" java --module-path=mods --add-modules side --add-reads app=side --add-exports lib/lib.impl=app \
    --add-opens lib/lib.api=app --patch-module lib=patch --module app/app.Main
  try "jar with a main class, automatic module" java -p jars -m app
  try "on the class path" java -cp mods/app:mods/lib:mods/side app.Main
  try "missing dependency" java -p mods/app -m app/app.Main
  try "missing module" java -p mods -m absent/app.Main
  try "no main class recorded" java -p mods -m app
}
