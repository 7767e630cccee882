#if APPDUCT_LIVE
/// Checks a value against the common JSON Schema keywords. Others are not checked, so nothing valid is refused.
struct SchemaCheck {
    let schema: JSONValue

    /// What is wrong with `value`, which the message calls `path`.
    func problem(with value: JSONValue, at path: String) -> String? {
        if schema == false { return "\(path) is not allowed" }
        if let expected = unmetExpectation(value) { return "\(path) must be \(expected)" }
        let alternatives = [schema["anyOf"], schema["oneOf"]].compactMap { $0?.array }
        func fails(_ choice: JSONValue) -> Bool { Self(schema: choice).problem(with: value, at: path) != nil }
        if alternatives.contains(where: { $0.allSatisfy(fails) }) {
            return "\(path) matches none of its alternatives"
        }
        for part in schema["allOf"]?.array ?? [] {
            if let problem = Self(schema: part).problem(with: value, at: path) { return problem }
        }
        switch value {
        case .object(let object): return problem(inObject: object, at: path)
        case .array(let items): return problem(inArray: items, at: path)
        default: return nil
        }
    }

    private func unmetExpectation(_ value: JSONValue) -> String? {
        let types = (schema["type"]?.array ?? [schema["type"] ?? .null]).compactMap(\.string)
        if !types.isEmpty, !types.contains(where: value.hasType) { return "of type \(types.joined(separator: " or "))" }
        for allowed in [schema["enum"]?.array, schema["const"].map { [$0] }] {
            if let allowed, !allowed.contains(value) {
                return allowed.compactMap { try? $0.serialized() }.joined(separator: " or ")
            }
        }
        switch value {
        case .number(let number):
            return unmetBound(number.double, "minimum", "maximum", unit: "")
                ?? unmet("exclusiveMinimum", "above") { number.double > $0 }
                ?? unmet("exclusiveMaximum", "below") { number.double < $0 }
        case .string(let text):
            return unmetBound(Double(text.unicodeScalars.count), "minLength", "maxLength", unit: " characters long")
        case .array(let items): return unmetBound(Double(items.count), "minItems", "maxItems", unit: " items long")
        default: return nil
        }
    }

    private func unmetBound(_ size: Double, _ lower: String, _ upper: String, unit: String) -> String? {
        (unmet(lower, "at least") { size >= $0 } ?? unmet(upper, "at most") { size <= $0 }).map { $0 + unit }
    }

    private func unmet(_ keyword: String, _ relation: String, _ holds: (Double) -> Bool) -> String? {
        guard case .number(let bound) = schema[keyword], !holds(bound.double) else { return nil }
        return "\(relation) \(bound.text)"
    }

    private func problem(inObject object: JSONObject, at path: String) -> String? {
        if let missing = schema["required"]?.array?.compactMap(\.string).first(where: { object[$0] == nil }) {
            return "\(path).\(missing) is required"
        }
        let others = schema["patternProperties"] == nil ? schema["additionalProperties"] : nil
        for (key, value) in object.members {
            guard let member = schema["properties"]?[key] ?? others else { continue }
            if let problem = Self(schema: member).problem(with: value, at: "\(path).\(key)") { return problem }
        }
        return nil
    }

    private func problem(inArray items: [JSONValue], at path: String) -> String? {
        let leading = schema["prefixItems"]?.array ?? []
        for (index, value) in items.enumerated() {
            guard let item = index < leading.count ? leading[index] : schema["items"] else { break }
            if let problem = Self(schema: item).problem(with: value, at: "\(path)[\(index)]") { return problem }
        }
        return nil
    }
}

extension JSONValue {
    fileprivate func hasType(_ name: String) -> Bool {
        switch self {
        case .null: name == "null"
        case .bool: name == "boolean"
        case .number(let number): name == "number" || (name == "integer" && number.double == number.double.rounded())
        case .string: name == "string"
        case .array: name == "array"
        case .object: name == "object"
        }
    }
}
#endif
