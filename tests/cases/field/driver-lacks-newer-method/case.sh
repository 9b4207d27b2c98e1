# A driver was built before its interface gained a method, and a newer pool calls that method.
# Every reference resolves; it is selection that fails (JVMS 5.4.6, invokeinterface).

build() {
  pack dbapi-3.0; pack dbapi-4.0
  pack tinydb-1.8 dbapi-3.0.jar; pack pool-5.0 dbapi-4.0.jar
  pack app dbapi-4.0.jar:tinydb-1.8.jar:pool-5.0.jar
}

run() { show -cp app.jar:pool-5.0.jar:tinydb-1.8.jar:dbapi-4.0.jar app.Main; }
