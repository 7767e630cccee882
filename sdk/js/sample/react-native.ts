import { AppRegistry } from "react-native";
import { ShopScreen } from "./ShopScreen";

AppRegistry.registerComponent("Shop", () => ShopScreen);
