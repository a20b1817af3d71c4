"""An OAuth2 authorisation server on loopback, made of Authlib's parts."""

from collections import defaultdict
from dataclasses import dataclass
import secrets

from aiohttp import web
from authlib.oauth2 import rfc6749 as oauth, rfc8628 as device
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from authlib.oauth2.rfc6750 import BearerTokenGenerator

SECRET = "secret"


@dataclass
class Client(oauth.ClientMixin):
    client_id: str

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return ""

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.endswith(("/auth/external/callback", "/redirect/oauth"))

    def check_client_secret(self, client_secret):
        return client_secret == SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == ("none" if self.client_id == "telly" else "client_secret_post")

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return True


@dataclass
class Granted:
    """A code or a refresh token."""

    client_id: str
    redirect_uri: str = ""

    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return ""

    def check_client(self, client):
        return client.client_id == self.client_id


class CodeGrant(oauth.AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        client_id = request.client.client_id
        self.server.codes[code] = Granted(client_id, request.payload.redirect_uri)

    def query_authorization_code(self, code, client):
        return self.server.codes.pop(code, None)

    def delete_authorization_code(self, authorization_code):
        """It was taken out when it was looked up."""

    def authenticate_user(self, authorization_code):
        return "user"


class RefreshGrant(oauth.RefreshTokenGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ("client_secret_post",)
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token):
        return self.server.refresh_tokens.pop(refresh_token, None)

    def authenticate_user(self, refresh_token):
        return "user"

    def revoke_old_credential(self, refresh_token):
        """It was taken out when it was looked up."""


class DeviceEndpoint(device.DeviceAuthorizationEndpoint):
    def get_verification_uri(self):
        return "http://127.0.0.1/enter"

    def generate_user_code(self):
        return "ABCD"

    def save_device_credential(self, client_id, scope, data):
        saved = device.DeviceCredentialDict(data, client_id=client_id)
        self.server.codes[data["device_code"]] = saved


class DeviceGrant(device.DeviceCodeGrant):
    def query_device_credential(self, device_code):
        return self.server.codes.pop(device_code, None)

    def delete_device_credential(self, credential):
        """It was taken out when it was looked up."""

    def query_user_grant(self, user_code):
        return "user", True


class Request(oauth.OAuth2Request):
    args = form = None

    def __init__(self, request, form):
        super().__init__(request.method, str(request.url), headers=request.headers)
        self.args, self.form = dict(request.query), dict(form)
        self.payload = BasicOAuth2Payload(self.args | self.form)


class Server(oauth.AuthorizationServer):
    """Its access tokens are stale at once, and a refresh token works only once."""

    def __init__(self):
        super().__init__()
        self.codes, self.refresh_tokens, self.access_tokens = {}, {}, {}
        self.issued = defaultdict(int)
        self.register_grant(CodeGrant)
        self.register_grant(RefreshGrant)
        self.register_grant(DeviceGrant)
        self.register_endpoint(DeviceEndpoint)

        def random(**context):
            return secrets.token_hex()

        self.register_token_generator(
            "default", BearerTokenGenerator(random, random, 5)
        )
        self.app = web.Application()
        self.app.router.add_get("/authorize", self.authorize)
        self.app.router.add_post("/token", self.token)
        self.app.router.add_post("/device", self.device)
        self.app.router.add_get("/who", self.who)

    def query_client(self, client_id):
        return Client(client_id)

    def save_token(self, token, request):
        client_id = request.client.client_id
        self.issued[client_id] += 1
        self.refresh_tokens[token["refresh_token"]] = Granted(client_id)
        self.access_tokens[token["access_token"]] = [client_id, self.issued[client_id]]

    def send_signal(self, name, *args, **kwargs):
        """Nothing listens."""

    def create_oauth2_request(self, request):
        return request

    def handle_response(self, status, body, headers):
        headers = {k: v for k, v in headers if k != "Content-Type"}
        return web.json_response(body, status=status, headers=headers)

    async def authorize(self, request):
        asked = Request(request, {})
        grant = self.get_consent_grant(asked, "user")
        return self.create_authorization_response(asked, "user", grant)

    async def token(self, request):
        return self.create_token_response(Request(request, await request.post()))

    async def device(self, request):
        asked = Request(request, await request.post())
        return self.create_endpoint_response(DeviceEndpoint.ENDPOINT_NAME, asked)

    async def who(self, request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        client_id, number = self.access_tokens[token]
        return web.json_response({"client": client_id, "token": number})
