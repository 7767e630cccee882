import { useAppductTool } from "appduct/react";
import { useState } from "react";
import { Button, Text, View } from "react-native";
import { createShop } from "./shop";

export function ShopScreen() {
  const [status, setStatus] = useState("One item in the cart");
  const [shop] = useState(() => createShop(setStatus));
  useAppductTool(shop.viewCartTool);
  useAppductTool(shop.addItemTool);
  useAppductTool(shop.clearCartTool);
  useAppductTool(shop.checkoutTool);

  return (
    <View style={{ flex: 1, alignItems: "center", justifyContent: "center", gap: 16 }}>
      <Text>{status}</Text>
      <Button title="Check out" onPress={shop.checkout} />
    </View>
  );
}
