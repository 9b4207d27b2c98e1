data class Item(val name: String, val price: Double, val tags: Set<String> = emptySet())

sealed class Event {
    data class Added(val item: Item, val count: Int) : Event()
    data class Removed(val name: String) : Event()
    object Cleared : Event()
}

interface Store<K, V> {
    operator fun get(key: K): V?
    fun update(key: K, change: (V?) -> V?)
}

class MapStore<K : Comparable<K>, V>(private val entries: MutableMap<K, V> = sortedMapOf()) : Store<K, V>, Iterable<V> by entries.values {
    override fun get(key: K) = entries[key]
    override fun update(key: K, change: (V?) -> V?) {
        change(entries[key])?.let { entries[key] = it } ?: entries.remove(key)
    }
}

inline fun <reified T : Event> List<Event>.tally(test: (T) -> Boolean) = filterIsInstance<T>().count(test)

fun replay(events: List<Event>) = events.fold(MapStore<String, Pair<Item, Int>>()) { cart, event ->
    when (event) {
        is Event.Added -> cart.apply { update(event.item.name) { event.item to (it?.second ?: 0) + event.count } }
        is Event.Removed -> cart.also { it.update(event.name) { null } }
        Event.Cleared -> MapStore()
    }
}

fun receipt(events: List<Event>): String {
    val lines by lazy { replay(events).flatMap { (item, count) -> item.tags.map { it to item.price * count } } }
    val totals = lines.groupBy({ it.first }, { it.second }).mapValues { it.value.sum() }
    return buildString {
        for ((tag, total) in totals.entries.sortedByDescending { it.value }) append("${tag.padEnd(12)} ${"%.2f".format(total)}\n")
        append(generateSequence(1) { it * 2 }.takeWhile { it < events.size }.joinToString(prefix = "[", postfix = "]"))
    }
}
