import XCTest

@testable import Appduct

final class CertificateTests: XCTestCase {
    /// A P-256 and an RSA certificate, and where Python's cryptography package finds the key in each.
    private let certificates: [(der: [UInt8], key: Range<Int>)] = [
        (
            """
            MIIBEDCBt6ADAgECAgEBMAoGCCqGSM49BAMCMBIxEDAOBgNVBAMMB2FwcGR1Y3QwHhcNMjYwMTAxMDAwMDAwWhcNMjcwMTAxMDAw
            MDAwWjASMRAwDgYDVQQDDAdhcHBkdWN0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEJ/nWr3iwwDx0SuwhQB9Chf/aYyunIUUj
            GJCIqvyCBts2WsYjeq4NkWPJlhxbVeb5C9FamcbEunWPGf4M8EzFRTAKBggqhkjOPQQDAgNIADBFAiA45RtZiSDTdGI3/la9cD0R
            LLFkkuIYswYc4Zgei/qrXQIhAJlI5PLsssNfZianZtSmlha+3a8o6vxMLI3AFyAUxB7D
            """, 99..<190
        ),
        (
            """
            MIICnTCCAYWgAwIBAgIBATANBgkqhkiG9w0BAQsFADASMRAwDgYDVQQDDAdhcHBkdWN0MB4XDTI2MDEwMTAwMDAwMFoXDTI3MDEw
            MTAwMDAwMFowEjEQMA4GA1UEAwwHYXBwZHVjdDCCASIwDQYJKoZIhvcNAQEBBQADggEPADCCAQoCggEBAJngjQSF3A+Tjeg8RTxX
            rjdDRdXVaoR9DA5yEhHAcHKylOMCQHgXPQ0f013GHeRaqa0yZFhCEyWI2pGlNRXrysJUlOV6V5auNdrW53JoaRAWJQHjjrpmzort
            D2n7puP4/cL+zanEFQxCDseOfy3Anvb3iIspcX8HZqEBcxbxroVAzXySNwHOiwkFctnq45YPLvc4L9K2q+FqqziQlmknNQSUTc6x
            +9D3dg+sO52tU4YMqNTIexVHBodYetC4+gUgS/vKRkV19q4IrbkpkF3syxgoT0hVxQbBNOhQ7tfi0yEhepqvl+wC7J+2GjIzJYbu
            7z85N32PG2nPVCrDWF1VgO8CAwEAATANBgkqhkiG9w0BAQsFAAOCAQEASNCsCbP0wBP0Y7nCX3h+BzbruJKPu6RGNUjKPVedzAY0
            H2q8kOK/FklOYOPce+28OADsyBVZQ7a75ukFjlxKhHWMAgbGkhe9+K0Sic1PK20jeNlgb84hgMjWs2FJ8XYt2Rkvawwb2bDWXhHU
            6+k6psXGLQiHi4dRD5wY4N6uw0qHjlbkArxHyOBmzLBYgTj0aQ4NNCOzkxd5OWFAvsdwWlKYdpJDsVeQk3bQ4K/t5QsjL+19H69W
            wZLiAI/qZCQ9R7cQPHA6eL00RsBEkflEGpxSyd9DnJK0gjF0KC2K1x3RN0aRa725a00CHbwGf0hrltIoeIaLY2in2bTySgV+7A==
            """, 103..<397
        ),
    ].map { ([UInt8](Data(base64Encoded: $0, options: .ignoreUnknownCharacters)!), $1) }

    func testFindsTheKey() {
        for (der, key) in certificates { XCTAssertEqual(Certificate.subjectPublicKeyInfo(in: der), der[key]) }
    }

    func testDamagedCertificatesAreReadWithinBounds() {
        var random = SeededRandom(state: 1)
        for (der, _) in certificates {
            for length in der.indices { XCTAssertNil(Certificate.subjectPublicKeyInfo(in: Array(der.prefix(length)))) }
            for _ in 0..<2000 {
                let damaged = random.damage(der)
                if let key = Certificate.subjectPublicKeyInfo(in: damaged) { XCTAssertEqual(key, damaged[key.indices]) }
            }
        }
    }
}
