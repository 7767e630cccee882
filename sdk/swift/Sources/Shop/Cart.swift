/// It starts with one item, so that it can check out.
actor Cart {
    struct Empty: Error, CustomStringConvertible {
        let description = "The cart is empty. Call add_item first."
    }

    private var quantities = ["A1": 1]
    private var orders = 1000

    /// Returns how many items the cart now holds.
    func add(_ sku: String, quantity: Int) -> Int {
        quantities[sku, default: 0] += quantity
        return quantities.values.reduce(0, +)
    }

    /// Empties the cart into an order, and returns its id.
    func placeOrder() throws -> String {
        guard !quantities.isEmpty else { throw Empty() }
        quantities = [:]
        orders += 1
        return "order-\(orders)"
    }
}
