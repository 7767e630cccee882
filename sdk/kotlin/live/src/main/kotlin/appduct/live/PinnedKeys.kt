package appduct.live

import java.security.MessageDigest
import java.security.cert.Certificate
import java.security.cert.CertificateException
import java.security.cert.X509Certificate
import javax.net.ssl.HostnameVerifier
import javax.net.ssl.SSLSession
import javax.net.ssl.X509TrustManager
import kotlin.io.encoding.Base64

internal class PinMismatchException(presented: String) : CertificateException("its key, $presented, is not pinned")

/** Trusts a server by its own key alone: not by its name, its dates, or any other certificate that it sends along. */
internal class PinnedKeys(private val pins: Set<String>) : X509TrustManager, HostnameVerifier {
    override fun checkServerTrusted(chain: Array<X509Certificate>, authType: String) {
        val presented = pinOf(chain.first())
        if (presented !in pins) throw PinMismatchException(presented)
    }

    override fun verify(hostname: String, session: SSLSession): Boolean = pinOf(session.peerCertificates.first()) in pins

    override fun checkClientTrusted(chain: Array<X509Certificate>, authType: String) = throw CertificateException("not a server")

    override fun getAcceptedIssuers(): Array<X509Certificate> = emptyArray()

    private fun pinOf(certificate: Certificate) =
        "sha256/" + Base64.encode(MessageDigest.getInstance("SHA-256").digest(certificate.publicKey.encoded))
}
