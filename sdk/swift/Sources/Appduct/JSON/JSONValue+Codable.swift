import Foundation

extension JSONValue {
    /// What `JSONEncoder` makes of `value`, with dates in ISO 8601.
    public init(encoding value: some Encodable) throws {
        if let json = value as? JSONValue {
            self = json
            return
        }
        let encoder = JSONEncoder()
        encoder.dateEncodingStrategy = .iso8601
        encoder.outputFormatting = .sortedKeys
        try self.init(parsing: String(decoding: encoder.encode(value), as: UTF8.self))
    }

    /// What `JSONDecoder` makes of this value, with dates in ISO 8601.
    public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .iso8601
        return try decoder.decode(type, from: Data(serialized().utf8))
    }
}

extension JSONValue: Encodable {
    public func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        switch self {
        case .null: try container.encodeNil()
        case .bool(let value): try container.encode(value)
        case .string(let value): try container.encode(value)
        case .array(let values): try container.encode(values)
        case .object(let object): try container.encode(Dictionary(object.members) { _, later in later })
        case .number(let number):
            if let whole = number.int {
                try container.encode(whole)
            } else if let whole = UInt64(number.text) {
                try container.encode(whole)
            } else {
                try container.encode(number.double)
            }
        }
    }
}
