/// The `appduct` and `pin` parameters of a URL's query or fragment, still percent-encoded.
struct LinkParameters {
    let payload: String
    let pin: String?

    /// Nil for a URL that is not meant for Appduct. Even one that `URLComponents` would refuse is recognised,
    /// so that a damaged link is reported.
    init?(of url: String) {
        let parameters = url.drop { $0 != "?" && $0 != "#" }.split { "?#&".contains($0) || $0.isWhitespace }
        func value(_ name: String) -> String? {
            parameters.first { $0.hasPrefix("\(name)=") }.map { String($0.dropFirst(name.count + 1)) }
        }
        guard let payload = value("appduct") else { return nil }
        self.payload = payload
        pin = value("pin")
    }
}
