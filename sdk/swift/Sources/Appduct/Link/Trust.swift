#if APPDUCT_LIVE
import Foundation

/// A daemon that may be dialled, and the keys it may hold. With no pins, the socket is plain and on loopback.
struct Endpoint {
    let url: URL
    let pins: [String]
}

/// Decides which links to follow.
struct Trust {
    let appPins: [String]
    #if APPDUCT_RELEASE
    var isRelease = true
    #else
    var isRelease = false
    #endif

    static func isPin(_ text: String) -> Bool {
        text.hasPrefix("sha256/") && Data(base64Encoded: String(text.dropFirst("sha256/".count)))?.count == 32
    }

    func endpoint(for link: Link, now: TimeInterval) throws(AppductError) -> Endpoint {
        let host = link.address.host
        if let pin = appPins.first(where: { !Self.isPin($0) }) {
            throw AppductError(.pinRequired, "The app's pin \(pin.quoted) is not sha256/ and 32 bytes of base64.")
        }
        guard !isRelease || !appPins.isEmpty else {
            throw AppductError(
                .pinRequired, "A release build trusts only its own pins. Pass them to AppductClient(pins:).")
        }
        guard link.expiresAt > now else {
            throw AppductError(.expiredLink, "The link has expired. Make a new one, or check this device's clock.")
        }
        guard link.address.isLoopback || link.address.isPrivate else {
            throw AppductError(.publicAddress, "The link names \(host), which is not a private or loopback address.")
        }
        let pins = appPins.isEmpty ? [link.pin].compactMap { $0 } : appPins
        guard !pins.isEmpty || link.address.isLoopback else {
            throw AppductError(.pinRequired, "The link to \(host) has no pin. Was it cut at the & by a shell?")
        }
        guard let url = URL(string: "\(pins.isEmpty ? "ws" : "wss")://\(host):\(link.port)/") else {
            throw AppductError(.malformedLink, "The link's address \(host) makes no URL.")
        }
        return Endpoint(url: url, pins: pins)
    }
}
#endif
