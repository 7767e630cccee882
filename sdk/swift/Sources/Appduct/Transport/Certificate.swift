#if APPDUCT_LIVE
/// Apple's Security framework gives a key without the DER header that a pin covers, so it is cut from the certificate.
enum Certificate {
    static func subjectPublicKeyInfo(in der: [UInt8]) -> ArraySlice<UInt8>? {
        guard let certificate = element(der[...]), var fields = element(certificate.content)?.content else {
            return nil
        }
        // An optional version, then serial number, signature algorithm, issuer, validity and subject.
        for _ in 0..<(fields.first == 0xA0 ? 6 : 5) {
            guard let skipped = element(fields) else { return nil }
            fields = fields.dropFirst(skipped.whole.count)
        }
        return element(fields)?.whole
    }

    /// The DER element that `bytes` starts with.
    private static func element(_ bytes: ArraySlice<UInt8>) -> (whole: ArraySlice<UInt8>, content: ArraySlice<UInt8>)? {
        guard let first = bytes.dropFirst().first, first != 0x80, first <= 0x83 else { return nil }
        let header = first < 0x80 ? 2 : 2 + Int(first & 0x7F)
        let length = first < 0x80 ? Int(first) : bytes.prefix(header).dropFirst(2).reduce(0) { $0 << 8 | Int($1) }
        guard bytes.count >= header + length else { return nil }
        let whole = bytes.prefix(header + length)
        return (whole, whole.dropFirst(header))
    }
}
#endif
