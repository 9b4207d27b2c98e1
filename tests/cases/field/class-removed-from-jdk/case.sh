# A library uses javax.xml.bind, which JDK 8 supplies and later JDKs do not. The verdict depends on the
# JDK in use, and adding a jar with the class cures it.

build() { pack bind-api; pack otp-client-3.0 bind-api.jar; pack app otp-client-3.0.jar; }

run() {
  java -cp app.jar:otp-client-3.0.jar:bind-api.jar app.Main
  java -cp app.jar:otp-client-3.0.jar app.Main 2>err
  echo "exit $?" $(grep -o 'java.lang.NoClassDefFoundError.*' err)
}
