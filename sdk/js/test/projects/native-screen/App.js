// One small screen for each kind of control. The link shop://NAME/ANYTHING opens one afresh.
import { Activity, useEffect, useState } from "react";
import {
  ActivityIndicator,
  Alert,
  BackHandler,
  Button,
  FlatList,
  Image,
  Linking,
  Modal,
  Pressable,
  ScrollView,
  Switch,
  Text,
  TextInput,
  TouchableOpacity,
  View,
} from "react-native";

function Form({ say }) {
  const [code, setCode] = useState("");
  const [password, setPassword] = useState("");
  const [isMasked, setMasked] = useState(true);
  const [isGift, setGift] = useState(false);
  return (
    <ScrollView>
      <Text role="heading">Checkout</Text>
      <Text>
        Total: <Text>{12}</Text> kr
      </Text>
      <Image alt="Logo" source={{ uri: "logo" }} />
      <TextInput
        aria-label="Postcode"
        value={code}
        maxLength={4}
        onChangeText={(text) => setCode(text.replace(/\D/g, ""))}
        onSubmitEditing={({ nativeEvent }) => say(`submitted ${nativeEvent.text}`)}
      />
      <TextInput placeholder="Note" onBlur={() => say("left the note")} />
      <Text nativeID="label">Magic word</Text>
      <TextInput aria-labelledby="label" secureTextEntry={isMasked} value={password} onChangeText={setPassword} />
      <Text onPress={() => setMasked(false)}>Show password</Text>
      {password.length > 0 && <Text>You typed {password}</Text>}
      <TextInput placeholder="Card PIN" />
      <TextInput aria-label="Country" editable={false} value="Norway" />
      <View>
        <Text>Gift</Text>
        <Switch value={isGift} onValueChange={setGift} />
      </View>
      <Button title="Pay" disabled={code.length < 4} onPress={() => say(`paid with ${password.length} characters`)} />
    </ScrollView>
  );
}

function Touches({ say }) {
  return (
    <View>
      <Pressable role="button" aria-label="Card" onPress={() => say("card")}>
        <Pressable disabled onPress={() => say("sold out")}>
          <Text>Sold out</Text>
        </Pressable>
        <TouchableOpacity testID="like" onPressIn={() => say("down")} onPress={() => say("liked")}>
          <Text>Like</Text>
        </TouchableOpacity>
      </Pressable>
      <Text>
        Read the <Text onPress={() => say("terms")}>terms</Text> first
      </Text>
      <View pointerEvents="none">
        <Button title="Ghost" onPress={() => say("ghost")} />
      </View>
      <View onStartShouldSetResponderCapture={() => true} onResponderRelease={() => say("captured")}>
        <Button title="Inner" onPress={() => say("inner")} />
      </View>
      <Button title="Crash" onPress={() => JSON.parse("{")} />
      <Text style={{ display: "none" }}>Not displayed</Text>
      <View aria-hidden>
        <Text>Behind</Text>
      </View>
      <Activity mode="hidden">
        <Text>Put away</Text>
      </Activity>
    </View>
  );
}

function Dialogs({ say }) {
  const [isOpen, setOpen] = useState(false);
  const buttons = [{ text: "Keep" }, { text: "Delete", onPress: () => say("deleted") }];
  useEffect(() => {
    const subscription = BackHandler.addEventListener("hardwareBackPress", () => (say("went back"), true));
    return () => subscription.remove();
  }, [say]);
  return (
    <View>
      <Button title="Open" onPress={() => setOpen(true)} />
      <Button title="Remove" onPress={() => Alert.alert("Remove it?", "This is final.", buttons)} />
      <Button title="Remind me" onPress={() => setTimeout(() => Alert.alert("Later"), 2000)} />
      <Modal visible={isOpen} onRequestClose={() => setOpen(false)}>
        <Button title="Agree" onPress={() => (say("agreed"), setOpen(false))} />
      </Modal>
    </View>
  );
}

const ROWS = Array.from({ length: 300 }, (_, index) => `Row ${index}`);

function List({ say }) {
  return (
    <FlatList
      aria-label="Orders"
      data={ROWS}
      windowSize={3}
      getItemLayout={(_, index) => ({ index, length: 40, offset: 40 * index })}
      onEndReached={() => say("the end")}
      renderItem={({ item }) => <Text onPress={() => say(item)}>{item}</Text>}
    />
  );
}

function Order({ say, url }) {
  const [isBusy, setBusy] = useState(false);
  async function order() {
    setBusy(true);
    const response = await fetch(decodeURIComponent(url.split("/")[3]), { method: "POST", body: '{"sku":"B2"}' });
    say(`${response.status} ${await response.text()}`);
    setBusy(false);
  }
  return isBusy ? <ActivityIndicator /> : <Button title="Order" onPress={order} />;
}

const SCREENS = { form: Form, touches: Touches, dialogs: Dialogs, list: List, order: Order };

function Page({ url }) {
  const [said, setSaid] = useState([]);
  const Screen = SCREENS[url.split("/")[2]];
  return (
    <View>
      <Screen url={url} say={(word) => setSaid((before) => [...before, word])} />
      {said.length > 0 && <Text>Said: {said.join(", ")}</Text>}
    </View>
  );
}

export default function App() {
  const [url, setUrl] = useState("shop://form");
  useEffect(() => void Linking.addEventListener("url", (event) => setUrl(event.url)), []);
  return <Page key={url} url={url} />;
}
