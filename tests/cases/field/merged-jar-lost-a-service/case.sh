# Merging jars let one META-INF/services file overwrite another. The provider's class is in the merged
# jar, but ServiceLoader never hears of it, and nothing throws.

register() { mkdir -p "out/$1/META-INF/services"; echo "$2" >"out/$1/META-INF/services/store.Format"; }

build() {
  register store-core store.CsvFormat; pack store-core
  register store-ledger ledger.LedgerFormat; pack store-ledger store-core.jar
  pack app store-core.jar
  mkdir merged; cp -r out/store-ledger/. merged; cp -r out/store-core/. merged; cp -r out/app/. merged
  jar cfe tool-all.jar app.Main -C merged .
}

run() {
  java -cp app.jar:store-core.jar:store-ledger.jar app.Main ledger; echo "exit $?"
  java -jar tool-all.jar ledger; echo "exit $?"
}
