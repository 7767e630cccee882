package appduct.live

import java.math.BigDecimal
import java.math.BigInteger
import kotlin.random.Random
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import org.json.JSONObject
import org.junit.Test

class JsonTest {
    @Test
    fun `numbers keep every digit`() {
        val numbers = arrayOf<Any>(9007199254740993L, BigInteger.TEN.pow(20), BigDecimal("1.00000000000000000001"), 0.1f)
        assertEquals("[9007199254740993,100000000000000000000,1.00000000000000000001,0.1]", encodeJson(numbers).text)
    }

    @Test
    fun `half a character becomes the replacement character`() {
        assertEquals("\"\uFFFD\uFFFD😀\uFFFD\"", encodeJson("\uDE00\uD83D😀\uD83D").text)
    }

    @Test
    fun `the limit counts bytes and is exact`() {
        assertEquals(8, encodeJson("€€", maxBytes = 8).bytes)
        assertFailsWith<IllegalArgumentException> { encodeJson("€€a", maxBytes = 8) }
    }

    @Test
    fun `a value that would never end is refused`() {
        val doubling = (1..100).fold<Int, Any>(0) { inner, _ -> listOf(inner, inner) }
        assertFailsWith<IllegalArgumentException> { encodeJson(doubling) }
    }

    @Test
    fun `random values come back the same, from Kotlin's types and from org json's`() {
        val random = Random(3)
        val pieces = listOf("a", "\"", "\\", "/", "\n", "\u0000", "\u001f", "\u2028", "ż", "😀")
        fun text() = List(random.nextInt(5)) { pieces.random(random) }.joinToString("")
        fun value(depth: Int): Any? = when (random.nextInt(if (depth < 4) 7 else 5)) {
            0 -> null
            1 -> random.nextBoolean()
            2 -> random.nextInt()
            3 -> random.nextDouble(-1e9, 1e9)
            4 -> text()
            5 -> List(random.nextInt(4)) { value(depth + 1) }
            else -> List(random.nextInt(4)) { text() to value(depth + 1) }.toMap()
        }
        repeat(2000) {
            val original = mapOf("value" to value(0))
            val encoded = encodeJson(original).text
            assertEquals(original, parse(encoded))
            assertEquals(encoded, encodeJson(JSONObject(encoded)).text)
        }
    }
}
